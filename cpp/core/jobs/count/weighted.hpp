// Rows that are all copies of a few: each two of those are summed once, and counted by their
// weights. Otherwise a radius on one of their distances would send a mass of pairs to the
// definition.
#pragma once

#include "core/exact/limits.hpp"
#include "core/jobs/count/count.hpp"

namespace pairlens {

// Fills the totals and the counts around each row. False, and quickly, if there are more distinct
// rows than `most`. Both sets have rows.
bool count_weighted(const Input& input, Points& points, const Limits<double>& limits,
                    const CountRequest& request, int64_t most, Team& team);

}  // namespace pairlens
