// One pass over the pairs: choose a plan, prepare the rows, and hand the pairs to a job.
#pragma once

#include <functional>
#include <optional>

#include "core/filter/screen.hpp"
#include "core/plan/plan.hpp"
#include "core/plan/tree.hpp"

namespace pairlens {

// What a job does on one thread. Each pair that may lie within reach comes to it just once.
struct Visitor {
  Taker taker;
  // If this is set and the pass `has_strips`, it gets every strip, and the taker nothing.
  std::function<void(const Strip&)> strip = {};
  // Pairs that two boxes place in one bin. Only called in a pass that wants totals alone.
  std::function<void(Kind, int bin, int64_t pairs)> boxes = {};
};

// Both sets have rows.
class Pass {
 public:
  struct Wants {
    Plan plan;
    const Limits<double>* limits;   // pairs beyond the last may be skipped
    const double* radii = nullptr;  // if set, so may those beyond that of their first row
    bool totals_alone = false, labeled = false;
  };
  Pass(const Input& input, const Points& points, const Wants& wants, Team& team);

  // Every pair, in strips, of rows that are shuffled or else in the order of their labels.
  Pass(const Input& input, const Points& points, Filter filter, bool shuffled, Team& team);

  // Each thread calls `worker` at most once, and that calls `take_share` once.
  using TakeShare = std::function<void(const Visitor&)>;
  void share(const std::function<void(const TakeShare& take_share)>& worker) const;

  // Likewise, for a job that needs all pairs of a row on one thread, and so takes bands of rows.
  using TakeBands = std::function<void(const std::function<void(Range)>& visit)>;
  void share_bands(int64_t height, const std::function<void(const TakeBands&)>& worker) const;

  Plan plan() const { return plan_; }
  bool has_strips() const { return packed_->has_every_square(); }
  const Packed& packed() const { return *packed_; }

 private:
  using Meet = std::function<void(Range rows, Range columns)>;
  void walk_tree(int64_t leaf, const Meet& meet, const Visitor& visitor) const;
  bool settle(int64_t leaf, int64_t node, const Visitor& visitor) const;
  const Tree& second_tree() const { return *trees_[trees_[1] ? 1 : 0]; }

  const Points& points_;
  Team& team_;
  Plan plan_;
  const Limits<double>* limits_ = nullptr;
  bool may_settle_ = false;
  std::optional<Tree> trees_[2];
  std::optional<Packed> packed_;
  std::vector<float> reaches_;  // in the frame's units, by position
};

}  // namespace pairlens
