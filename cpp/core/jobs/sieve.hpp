// Count the labelled pairs in each bin, and keep those of a few bins: the pass behind an exact
// quantile. Bin k holds the distances above radius k - 1 and within radius k.
#pragma once

#include <array>

#include "core/exact/points.hpp"
#include "core/plan/plan.hpp"

namespace pairlens {

struct BinnedPair {
  int32_t first, second;
  uint16_t bin, is_different;
};

struct SieveRequest {
  const double* radii;  // increasing
  int n_radii;          // 1 to kMostRadii
  // For each set. A same-label pair within one group is dropped; null for no groups.
  std::array<const int32_t*, 2> groups;
  // For each set, each row's unit. Pairs in the bins below each mark are counted at both ends.
  std::array<const int32_t*, 2> units;
  int64_t n_units;
  std::vector<int> marks;
  std::vector<std::pair<int, int>> kept_bins;  // disjoint ranges, each without its end
  Plan plan;

  int64_t* counts;   // [same, different][bin], from zero
  int64_t* around;   // [mark][same, different][unit], from zero
  BinnedPair* kept;  // in no order
  int64_t room;      // further pairs are counted, and not kept
};

// Returns how many pairs it has kept.
int64_t sieve_pairs(const Input& input, const SieveRequest& request);

}  // namespace pairlens
