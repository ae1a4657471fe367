#include "core/plan/pass.hpp"

#include <numeric>

#include "core/plan/first_stage.hpp"

namespace pairlens {
namespace {

// Rounding a row costs about as much as rechecking this many pairs.
constexpr double kPairsWorthRounding = 12;

std::optional<Kind> kind_of(std::optional<int32_t> a, std::optional<int32_t> b) {
  if (a == -1 || b == -1) return kUnlabeled;
  if (!a || !b) return {};
  return by_kind(*a, *b, kUnlabeled, kSame, kDifferent);
}

}  // namespace

Order order_by_label(const int32_t* codes, int64_t rows) {
  std::vector<int64_t> starts(*std::max_element(codes, codes + rows) + 3);
  for (int64_t row = 0; row < rows; ++row) ++starts[codes[row] + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Order order(rows);
  for (int64_t row = 0; row < rows; ++row) order[starts[codes[row] + 1]++] = int32_t(row);
  return order;
}

Limits<double> limits_of(const double* radii, int count, Metric metric) {
  std::vector<double> sums(count);
  for (int k = 0; k < count; ++k) sums[k] = limit_of(radii[k], metric);
  return Limits<double>(std::move(sums));
}

Pass::Pass(const Input& input, const Points& points, const Limits<double>& limits, Wants wants,
           Team& team)
    : limits_(limits), team_(team), plan_(wants.searching ? Plan::filtered : wants.plan) {
  const double rows = double(points.first.rows + (points.within ? 0 : points.second.rows));
  if (plan_ == Plan::automatic && input.pairs() < kPairsWorthRounding * rows + 512) {
    plan_ = Plan::direct;
  }
  const bool may_prune = plan_ == Plan::automatic || plan_ == Plan::pruned;
  const Axes axes = may_prune ? choose_axes(points) : Axes();
  may_settle_ = int64_t(axes.size()) == points.first.width && wants.totals_alone;
  FirstStage stage = {plan_ == Plan::direct ? Rounding::none : Rounding::int16};
  if (plan_ == Plan::truncated) stage.columns = (points.first.width + 1) / 2;
  if (plan_ == Plan::projected && points.first.width <= Projection::kWidest) {
    const int64_t columns = std::min(Projection::kMostColumns, (points.first.width + 1) / 2);
    stage.projection = std::make_shared<Projection>(points, columns);
  }
  if (plan_ == Plan::floats) stage.rounding = Rounding::float32;
  if (plan_ == Plan::automatic) {
    stage = choose_first_stage(input, points, limits);
    const bool prune = worth_pruning(points, axes, limits, may_settle_ && !wants.labeled);
    plan_ = prune                                 ? Plan::pruned
            : stage.rounding == Rounding::float32 ? Plan::floats
            : stage.projection                    ? Plan::projected
            : stage.columns < points.first.width  ? Plan::truncated
                                                  : Plan::filtered;
  }
  const auto arrange = [&](int set, const Matrix& matrix, const int32_t* codes) {
    if (set == 1 && points.within) return Order();
    if (wants.searching) return shuffled_order(matrix.rows);
    if (plan_ != Plan::pruned) return order_by_label(codes, matrix.rows);
    return std::move(trees_[set].emplace(matrix, codes, axes, team).order);
  };
  packed_.emplace(input, points, arrange(0, points.first, input.first_codes),
                  arrange(1, points.second, input.second_codes), stage, team);
}

void Pass::share(const std::function<void(const Walk&)>& worker) const {
  const Blocks blocks(*packed_, team_.threads());
  team_.share(trees_[0] ? int64_t(trees_[0]->leaves.size()) : blocks.count(), [&](Tasks& tasks) {
    worker([&](const Visitor& visitor) {
      for (int64_t task; tasks.take(task);) {
        if (trees_[0]) {
          walk_tree(trees_[0]->leaves[task], visitor);
        } else {
          packed_->for_strips(blocks.rows(task), blocks.columns(task), team_, visitor.strip);
        }
      }
    });
  });
}

// The pairs of one leaf of the first tree, found by walking the second.
void Pass::walk_tree(int64_t leaf, const Visitor& visitor) const {
  const Tree::Node& mine = trees_[0]->nodes[leaf];
  Range open = {0, 0};  // neighbouring leaves are joined into wider strips
  int64_t settled = 0, stack[64] = {0};
  for (int depth = 1; depth;) {
    const int64_t node = stack[--depth];
    const Tree::Node& theirs = second_tree().nodes[node];
    if (packed_->points.within && theirs.positions.end <= mine.positions.begin) continue;
    if (settle(leaf, node, visitor, settled)) continue;
    if (theirs.children) {
      stack[depth++] = theirs.children + 1;
      stack[depth++] = theirs.children;
      continue;
    }
    if (open.end != theirs.positions.begin) {
      packed_->for_strips(mine.positions, open, team_, visitor.strip);
      open.begin = theirs.positions.begin;
    }
    open.end = theirs.positions.end;
  }
  packed_->for_strips(mine.positions, open, team_, visitor.strip);
  team_.report(settled);
}

bool Pass::settle(int64_t leaf, int64_t node, const Visitor& visitor, int64_t& settled) const {
  const Tree &first = *trees_[0], &second = second_tree();
  const Tree::Node &mine = first.nodes[leaf], &theirs = second.nodes[node];
  const auto pairs = [&] { return packed_->pairs_between(mine.positions, theirs.positions); };
  const double least = first.least_sum(leaf, second, node);
  if (least <= limits_[limits_.size() - 1]) {
    const std::optional<Kind> kind = kind_of(mine.code, theirs.code);
    if (!may_settle_ || !kind) return false;
    const int bin = limits_.bin_of(least);
    if (first.greatest_sum(leaf, second, node) > limits_[bin]) return false;
    visitor.boxes(*kind, bin, pairs());
  }
  settled += pairs();
  return true;
}

}  // namespace pairlens
