#include "core/plan/pass.hpp"

#include "core/filter/sketch_screen.hpp"
#include "core/filter/strip_screen.hpp"
#include "core/plan/blocks.hpp"

namespace pairlens {
namespace {

// A streamed set is checked and met so many rows at a time, while they are in the cache.
constexpr int64_t kStreamedBytes = 128 << 10, kStepsATask = 8;

int64_t streamed_rows(const Matrix& matrix) {
  return kPanel * std::clamp<int64_t>(
                      kStreamedBytes / (kPanel * size_of(matrix) * matrix.width + 1), 1, kPanel);
}

}  // namespace

Pass::Pass(const Input& input, Points& points, const Wants& wants, Team& team)
    : points_(points), team_(team), wants_(wants) {
  // A few rows against many: the many are read once, and nothing is packed.
  streams_ = !points.within && is_unfiltered(points, wants.plan) && wants.plan.walk != Walk::tree;
  points.check(1 - points.larger_set(), team);
  if (!streams_) points.check(points.larger_set(), team);

  Choice choice = choose_plan(points, wants, team);
  plan_ = choice.plan;
  if (choice.sketch) sketch_.emplace(*choice.sketch->basis, choice.sketch->shape, team);
  if (plan_.walk == Walk::cells) {
    cells_.emplace(points, *sketch_, wants_.reaches, choice.sketch->cells, team);
    return;
  }
  // Shuffled rows soon give a reach that shrinks its usual length.
  const bool shuffled = wants.final_reaches && !streams_;
  for (const int set : {0, 1}) orders_[set] = arrange(input, set, choice.axes, shuffled);
  if (plan_.filter == Filter::none || sketch_) return;
  const Rounding rounding = plan_.filter == Filter::float32 ? Rounding::float32 : Rounding::int16;
  packed_.emplace(input, points, std::move(orders_[0]), std::move(orders_[1]), rounding,
                  choice.columns, team);
}

Pass::Pass(const Input& input, Points& points, Rounding rounding, bool shuffled, Team& team)
    : points_(points),
      team_(team),
      wants_(),
      plan_{rounding == Rounding::float32 ? Filter::float32 : Filter::int16, Walk::blocks} {
  points.check(team);
  packed_.emplace(input, points, arrange(input, 0, {}, shuffled), arrange(input, 1, {}, shuffled),
                  rounding, points.first.width, team);
}

Order Pass::arrange(const Input& input, int set, const Axes& axes, bool shuffled) {
  if (set == 1 && points_.within) return {};
  const Matrix& matrix = points_.set(set);
  const int32_t* codes = set ? input.second_codes : input.first_codes;
  if (plan_.walk == Walk::tree)
    return std::move(trees_[set].emplace(matrix, codes, axes, team_).order);
  if (shuffled) return shuffled_order(matrix.rows);
  return plan_.filter == Filter::none || sketch_ ? natural_order(matrix.rows)
                                                 : order_by(codes, matrix.rows);
}

int64_t Pass::n_tasks() const {
  if (cells_) return cells_->n_tasks();
  if (trees_[0]) return int64_t(trees_[0]->leaves.size());
  if (!streams_) return Blocks(points_, team_.threads()).count();
  const Matrix& matrix = points_.set(points_.larger_set());
  return 1 + (matrix.rows - 1) / (kStepsATask * streamed_rows(matrix));
}

void Pass::share(const std::function<void(const TakeShare&)>& worker) const {
  team_.share(n_tasks(), [&](Tasks& tasks) {
    worker([&](const Visitor& visitor) {
      packed_ ? screen_packed(tasks, visitor) : screen_listed(tasks, visitor);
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

void Pass::seed(int64_t n_seeds, const TakeSeeds& take) const {
  if (!cells_ || n_seeds > Seeder::kMostSeeds) return;
  team_.share(int64_t(cells_->pieces(0).size()), [&](Tasks& tasks) {
    const auto seeder = std::make_unique<Seeder>(*cells_, *sketch_, int(n_seeds), points_.within);
    for (int64_t task; tasks.take(task);) seeder->seed(cells_->pieces(0)[task], take);
  });
}

void Pass::screen_packed(Tasks& tasks, const Visitor& visitor) const {
  if (visitor.strip && has_strips()) {
    const auto meet = [&](Range rows, Range columns) {
      packed_->for_strips(rows, columns, team_, visitor.strip);
    };
    return walk(tasks, meet, visitor);
  }
  const auto screen = std::make_unique<StripScreen>(*packed_, wants_.reaches, team_, visitor.taker);
  walk(tasks, [&](Range rows, Range columns) { screen->meet(rows, columns); }, visitor);
  screen->flush();
}

void Pass::screen_listed(Tasks& tasks, const Visitor& visitor) const {
  std::unique_ptr<ListScreen> screen;
  if (sketch_) {
    screen = std::make_unique<SketchScreen>(*sketch_, wants_.reaches, team_, visitor.taker);
  } else {
    screen = std::make_unique<OpenScreen>(team_, visitor.taker);
  }
  const bool within = points_.within;
  const auto meet = [&](Range rows, Range columns) {
    screen->meet({orders_[0].data() + rows.begin, orders_[!within].data() + columns.begin,
                  rows.size(), columns.size(),
                  within ? rows.begin + 1 - columns.begin : Stairs::kEveryColumn});
  };
  if (cells_) {
    const auto walker = std::make_unique<Cells::Walker>(*cells_, *screen, team_);
    for (int64_t task; tasks.take(task);) walker->walk(task);
  } else {
    streams_ ? stream(tasks, meet) : walk(tasks, meet, visitor);
  }
  screen->flush();
}

void Pass::walk(Tasks& tasks, const Meet& meet, const Visitor& visitor) const {
  if (trees_[0]) {
    const TreeWalk walk = {*trees_[0],   *trees_[!points_.within], points_, wants_, meet,
                           visitor.boxes};
    for (int64_t task; tasks.take(task);) team_.report(walk.from(trees_[0]->leaves[task]));
    return;
  }
  const Blocks blocks(points_, team_.threads());
  for (int64_t task; tasks.take(task);) {
    meet(blocks.rows(task), blocks.columns(task));
    team_.report(pairs_between(blocks.rows(task), blocks.columns(task), points_.within));
  }
}

void Pass::stream(Tasks& tasks, const Meet& meet) const {
  const int set = points_.larger_set();
  const Range few = {0, points_.set(1 - set).rows};
  const int64_t n = points_.set(set).rows, step = streamed_rows(points_.set(set));
  for (int64_t task; tasks.take(task);) {
    const Range part = {task * kStepsATask * step, std::min(n, (task + 1) * kStepsATask * step)};
    for (int64_t begin = part.begin; begin < part.end; begin += step) {
      const Range many = {begin, std::min(n, begin + step)};
      points_.check(set, many);
      set ? meet(few, many) : meet(many, few);
    }
    team_.report(few.size() * part.size());
  }
}

}  // namespace pairlens
