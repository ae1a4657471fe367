// Two of the three choices behind a pass. The third, what is kept of the pairs, is the job's. No
// choice changes a result, and tests force each one.
#pragma once

#include <functional>

#include "core/exact/limits.hpp"
#include "core/filter/reaches.hpp"

namespace pairlens {

// What first looks at a pair. The last two give each pair's square, within a narrow band.
enum class Filter {
  automatic,
  none,     // nothing: every pair is rechecked
  sketch,   // int8 on leading principal components, which can only show that a pair is far
  leading,  // likewise, int16 on the leading columns
  int16,
  float32,
};

// The order of the visit.
enum class Walk {
  automatic,
  blocks,  // every pair
  tree,    // the pairs that a k-d tree's boxes do not settle
  cells,   // those near the plane between two cells; without a sketch, blocks
};

// Of a sketch, as in SketchShape, and its cells. A trial finds them unless `whole` is set.
struct SketchSizes {
  int head = 0, whole = 0, n_cells = 0;
};

struct Plan {
  Filter filter = Filter::automatic;
  Walk walk = Walk::automatic;
  SketchSizes sizes = {};
};

// What a job asks of a pass.
struct Wants {
  Plan plan;
  Reaches reaches;
  // For a job that puts pairs into bins: their limits, up to the reach.
  const Limits<double>* bins = nullptr;
  bool totals_alone = false, labeled = false;
  // For a job that lowers its reaches as it goes: about where those of these rows will end, and how
  // many pairs a row then has within it.
  std::function<std::vector<double>(const Order& rows)> final_reaches = {};
  int64_t pairs_a_row = 0;
};

}  // namespace pairlens
