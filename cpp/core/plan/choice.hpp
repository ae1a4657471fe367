// Which plan is quickest, judged on samples.
#pragma once

#include "core/plan/tree.hpp"
#include "core/plan/trial.hpp"

namespace pairlens {

// Fewer radii never leave enough pairs in doubt to pay for float32, which takes twice the memory.
constexpr int kFewestRadiiForFloats = 256;

struct Choice {
  Plan plan;            // with nothing left automatic
  int64_t columns = 0;  // that are packed
  Axes axes = {};       // of a tree
  std::optional<SketchPlan> sketch = {};
};

// Whether the pairs are so few that no filter is taken. This reads no row.
bool is_unfiltered(const Points& points, Plan plan);

Choice choose_plan(const Points& points, const Wants& wants, Team& team);

}  // namespace pairlens
