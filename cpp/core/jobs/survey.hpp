// What default radii are placed by, in one call: on a few rows, calls cost more than sums.
#pragma once

#include <array>
#include <vector>

#include "core/exact/points.hpp"

namespace pairlens {

// Writes the distances of the listed pairs, which are sorted by their first rows. Returns for each
// set the distance of its farthest row from a centre, which has each column's upper median over
// every `step`-th row of the first set. Under the cosine metric that is not needed, and 0. Both
// sets have rows.
std::array<double, 2> survey(const Input& input, int64_t step, const std::vector<RowPair>& pairs,
                             double* distances);

}  // namespace pairlens
