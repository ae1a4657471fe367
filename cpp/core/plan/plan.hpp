// Two of the three choices behind a pass. The third, what is kept of the pairs, is the job's. No
// choice changes a result, and tests force each one.
#pragma once

namespace pairlens {

// What first looks at a pair.
enum class Filter {
  automatic,
  none,       // nothing: every pair is rechecked
  leading,    // int16 on the leading columns, which can only show that a pair is far
  projected,  // likewise, on leading principal components
  int16,
  float32,
};

// The order of the visit.
enum class Walk {
  automatic,
  blocks,  // every pair
  tree,    // the pairs that a k-d tree's boxes do not settle
};

struct Plan {
  Filter filter = Filter::automatic;
  Walk walk = Walk::automatic;
};

}  // namespace pairlens
