// Which first stage is quickest for these radii, judged on a sample. It never changes a result.
#pragma once

#include "core/exact/limits.hpp"
#include "core/filter/packed.hpp"
#include "core/plan/plan.hpp"

namespace pairlens {

// Fewer radii never leave enough pairs in doubt to pay for float32, which takes twice the memory.
constexpr int kFewestRadiiForFloats = 256;

Rounding rounding_of(Filter filter);

// Also settles `filter`, if that is automatic.
FirstStage choose_first_stage(const Input& input, const Points& points,
                              const Limits<double>& limits, Filter& filter);

}  // namespace pairlens
