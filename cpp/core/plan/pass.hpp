// One pass over the pairs: choose a plan, pack the rows, and hand out strips. What is kept of a
// strip is the caller's reduction.
#pragma once

#include <functional>
#include <optional>

#include "core/plan/tree.hpp"

namespace pairlens {

// How pairs are visited. Every plan gives the same results; tests force each one.
enum class Plan {
  automatic,
  direct,     // recheck every pair
  filtered,   // int16 first
  pruned,     // int16, for the pairs that a k-d tree's boxes do not settle
  truncated,  // int16 on the leading columns, and a recheck of each pair that they leave near
  projected,  // likewise, on leading principal components
  floats,     // float32 first
  tallied,    // like filtered, and totals are always tallied by cell where a strip allows
  weighted,   // like filtered, but a count first looks for few distinct rows in a set of any size
};

// What a reduction does on one thread.
struct Visitor {
  std::function<void(const Strip&)> strip;
  // Pairs that two boxes place in one bin. Only called in a pass that wants totals alone.
  std::function<void(Kind, int bin, int64_t pairs)> boxes = {};
};

class Pass {
 public:
  struct Wants {
    Plan plan;
    bool totals_alone;
    bool labeled;
    bool searching = false;  // every square, whatever the plan, of rows in shuffled order
  };

  // Both sets have rows. Pairs beyond the last of `limits` may be skipped.
  Pass(const Input& input, const Points& points, const Limits<double>& limits, Wants wants,
       Team& team);

  // Each thread calls `worker` at most once, and that calls `walk` once to take its share.
  using Walk = std::function<void(const Visitor&)>;
  void share(const std::function<void(const Walk& walk)>& worker) const;

  Plan plan() const { return plan_; }
  const Packed& packed() const { return *packed_; }

 private:
  void walk_tree(int64_t leaf, const Visitor& visitor) const;
  bool settle(int64_t leaf, int64_t node, const Visitor& visitor, int64_t& settled) const;
  const Tree& second_tree() const { return *trees_[trees_[1] ? 1 : 0]; }

  const Limits<double>& limits_;
  Team& team_;
  Plan plan_;
  bool may_settle_;
  std::optional<Tree> trees_[2];
  std::optional<Packed> packed_;
};

// Unlabelled rows first, then class by class.
Order order_by_label(const int32_t* codes, int64_t rows);

// The largest sum within each of the increasing radii.
Limits<double> limits_of(const double* radii, int count, Metric metric);

}  // namespace pairlens
