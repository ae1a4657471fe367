#include "core/plan/pass.hpp"

#include "core/filter/strip_screen.hpp"
#include "core/plan/blocks.hpp"
#include "core/plan/first_stage.hpp"

namespace pairlens {
namespace {

std::optional<Kind> kind_of(std::optional<int32_t> a, std::optional<int32_t> b) {
  if (a == -1 || b == -1) return kUnlabeled;
  if (!a || !b) return {};
  return by_kind(*a, *b, kUnlabeled, kSame, kDifferent);
}

std::vector<float> reaches_of(const Packed& packed, const Pass::Wants& wants) {
  const PackedSet& set = packed.first();
  std::vector<float> reaches(set.codes.size(), -INFINITY);
  const float largest = packed.scaled(wants.limits->last());
  for (int64_t i = 0; i < set.rows(); ++i) {
    reaches[i] = wants.radii
                     ? packed.scaled(limit_of(wants.radii[set.order[i]], packed.points.metric))
                     : largest;
  }
  return reaches;
}

}  // namespace

Pass::Pass(const Input& input, const Points& points, const Wants& wants, Team& team)
    : points_(points), team_(team), plan_(wants.plan), limits_(wants.limits) {
  const FirstStage stage = choose_first_stage(input, points, *limits_, plan_.filter);
  if (plan_.walk == Walk::automatic && plan_.filter == Filter::none) plan_.walk = Walk::blocks;
  const Axes axes = plan_.walk == Walk::blocks ? Axes() : choose_axes(points);
  may_settle_ = int64_t(axes.size()) == points.first.width && wants.totals_alone;
  if (plan_.walk == Walk::automatic) {
    const bool prune = worth_pruning(points, axes, *limits_, may_settle_ && !wants.labeled);
    plan_.walk = prune ? Walk::tree : Walk::blocks;
  }
  const auto arrange = [&](int set, const Matrix& matrix, const int32_t* codes) {
    if (set == 1 && points.within) return Order();
    if (plan_.walk == Walk::blocks) return order_by(codes, matrix.rows);
    return std::move(trees_[set].emplace(matrix, codes, axes, team).order);
  };
  packed_.emplace(input, points, arrange(0, points.first, input.first_codes),
                  arrange(1, points.second, input.second_codes), stage, team);
  reaches_ = reaches_of(*packed_, wants);
}

Pass::Pass(const Input& input, const Points& points, Filter filter, bool shuffled, Team& team)
    : points_(points), team_(team), plan_{filter, Walk::blocks} {
  const auto arrange = [&](const Matrix& matrix, const int32_t* codes) {
    return shuffled ? shuffled_order(matrix.rows) : order_by(codes, matrix.rows);
  };
  packed_.emplace(input, points, arrange(points.first, input.first_codes),
                  points.within ? Order() : arrange(points.second, input.second_codes),
                  FirstStage{rounding_of(filter)}, team);
}

void Pass::share(const std::function<void(const TakeShare&)>& worker) const {
  const Blocks blocks(points_, team_.threads());
  team_.share(trees_[0] ? int64_t(trees_[0]->leaves.size()) : blocks.count(), [&](Tasks& tasks) {
    worker([&](const Visitor& visitor) {
      std::unique_ptr<Screen> screen;
      if (!visitor.strip || !has_strips()) {
        screen = std::make_unique<StripScreen>(*packed_, reaches_.data(), team_, visitor.taker);
      }
      const Meet meet = [&](Range rows, Range columns) {
        if (screen) return screen->meet(rows, columns);
        packed_->for_strips(rows, columns, team_, visitor.strip);
      };
      for (int64_t task; tasks.take(task);) {
        const Range rows =
            trees_[0] ? trees_[0]->nodes[trees_[0]->leaves[task]].positions : blocks.rows(task);
        const Range columns = trees_[0] ? Range{0, points_.second.rows} : blocks.columns(task);
        trees_[0] ? walk_tree(trees_[0]->leaves[task], meet, visitor) : meet(rows, columns);
        team_.report(pairs_between(rows, columns, points_.within));
      }
      if (screen) screen->flush();
    });
  });
}

void Pass::share_bands(int64_t height, const std::function<void(const TakeBands&)>& worker) const {
  const int64_t n = points_.first.rows;
  team_.share((n + height - 1) / height, [&](Tasks& tasks) {
    worker([&](const std::function<void(Range)>& visit) {
      for (int64_t task; tasks.take(task);)
        visit({task * height, std::min(n, (task + 1) * height)});
    });
  });
}

// The pairs of one leaf of the first tree, found by walking the second.
void Pass::walk_tree(int64_t leaf, const Meet& meet, const Visitor& visitor) const {
  const Tree::Node& mine = trees_[0]->nodes[leaf];
  Range open = {0, 0};  // neighbouring leaves are joined into wider strips
  int64_t stack[64] = {0};
  for (int depth = 1; depth;) {
    const int64_t node = stack[--depth];
    const Tree::Node& theirs = second_tree().nodes[node];
    if (points_.within && theirs.positions.end <= mine.positions.begin) continue;
    if (settle(leaf, node, visitor)) continue;
    if (theirs.children) {
      stack[depth++] = theirs.children + 1;
      stack[depth++] = theirs.children;
      continue;
    }
    if (open.end != theirs.positions.begin) {
      meet(mine.positions, open);
      open.begin = theirs.positions.begin;
    }
    open.end = theirs.positions.end;
  }
  meet(mine.positions, open);
}

bool Pass::settle(int64_t leaf, int64_t node, const Visitor& visitor) const {
  const Tree &first = *trees_[0], &second = second_tree();
  const Tree::Node &mine = first.nodes[leaf], &theirs = second.nodes[node];
  const double least = first.least_sum(leaf, second, node);
  if (least > limits_->last()) return true;
  const std::optional<Kind> kind = kind_of(mine.code, theirs.code);
  if (!may_settle_ || !kind) return false;
  const int bin = limits_->bin_of(least);
  if (first.greatest_sum(leaf, second, node) > (*limits_)[bin]) return false;
  visitor.boxes(*kind, bin, pairs_between(mine.positions, theirs.positions, points_.within));
  return true;
}

}  // namespace pairlens
