// Tries sketches on a sample: how long, with what head, and among how many cells.
#pragma once

#include <optional>

#include "core/plan/cells.hpp"
#include "core/plan/plan.hpp"

namespace pairlens {

struct SketchPlan {
  SketchShape shape;
  CellPlan cells;  // with none if they would not pay
  std::unique_ptr<Basis> basis;
};

// Empty if none is likely to take fewer cycles than its rival. Little is spent to find that out.
std::optional<SketchPlan> try_sketches(const Points& points, const Wants& wants, double rival,
                                       Team& team);

}  // namespace pairlens
