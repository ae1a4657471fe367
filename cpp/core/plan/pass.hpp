// One pass over the pairs: choose a plan, prepare the rows, and hand the pairs to a job.
#pragma once

#include <functional>
#include <optional>

#include "core/filter/packed.hpp"
#include "core/plan/choice.hpp"
#include "core/plan/seeds.hpp"

namespace pairlens {

// What a job does on one thread. Each pair that may lie within reach comes to it just once.
struct Visitor {
  Taker taker;
  // If this is set and the pass `has_strips`, it gets every strip, and the taker nothing.
  std::function<void(const Strip&)> strip = {};
  // Pairs that two boxes place in one bin. Only called in a pass that wants totals alone.
  std::function<void(Kind, int bin, int64_t pairs)> boxes = {};
};

// Both sets have rows. A pass checks any that are not checked yet.
class Pass {
 public:
  Pass(const Input& input, Points& points, const Wants& wants, Team& team);

  // Every pair, in strips, of rows that are shuffled or else in the order of their labels.
  Pass(const Input& input, Points& points, Rounding rounding, bool shuffled, Team& team);

  // Each thread calls `worker` at most once, and that calls `take_share` once.
  using TakeShare = std::function<void(const Visitor&)>;
  void share(const std::function<void(const TakeShare& take_share)>& worker) const;

  // Likewise, for a job that needs all pairs of a row on one thread, and so takes bands of rows.
  using TakeBands = std::function<void(const std::function<void(Range)>& visit)>;
  void share_bands(int64_t height, const std::function<void(const TakeBands&)>& worker) const;

  // Where the walk has cells, offers each row about this many rows that lie near it.
  void seed(int64_t n_seeds, const TakeSeeds& take) const;

  Plan plan() const { return plan_; }
  bool has_strips() const { return packed_ && packed_->has_every_square(); }
  const Packed& packed() const { return *packed_; }

 private:
  using Meet = std::function<void(Range rows, Range columns)>;

  Order arrange(const Input& input, int set, const Axes& axes, bool shuffled);
  int64_t n_tasks() const;
  void screen_packed(Tasks& tasks, const Visitor& visitor) const;
  void screen_listed(Tasks& tasks, const Visitor& visitor) const;
  void walk(Tasks& tasks, const Meet& meet, const Visitor& visitor) const;
  void stream(Tasks& tasks, const Meet& meet) const;

  Points& points_;
  Team& team_;
  const Wants wants_;
  Plan plan_;
  bool streams_ = false;
  // The walk.
  std::optional<Tree> trees_[2];
  std::optional<Cells> cells_;
  // The filter: rows that are packed in the walk's order, or else that order and perhaps a sketch.
  std::optional<Packed> packed_;
  Order orders_[2];
  std::optional<Sketch> sketch_;
};

}  // namespace pairlens
