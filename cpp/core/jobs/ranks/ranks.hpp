// Where each query's positives stand among a gallery's labelled rows, by distance.
// A positive has the query's label and another group; a negative has another label.
#pragma once

#include <array>

#include "core/exact/points.hpp"
#include "core/jobs/ranks/figures.hpp"
#include "core/plan/plan.hpp"

namespace pairlens {

struct Positive {
  double distance;
  int32_t row;
  int32_t ahead;  // the negatives between the previous positive and this one
};

// The first set holds the queries, and the second all or a block of the gallery. Every block is
// measured before any is counted; one call may do both.
struct RanksRequest {
  std::array<const int32_t*, 2> groups;
  int32_t first_row;  // of this block, in the gallery
  bool measure, count;
  Filter filter;          // int16, float32 or none; any other leaves the choice to the core
  const int64_t* starts;  // [query], and one more: each query's part of `positives`
  int64_t* filled;        // [query]: where its next positive goes
  Positive* positives;
  // Beside `positives`: for the first at each distance, the negatives at that distance too. If this
  // is null, the lower row of two comes first, and there are no figures.
  int32_t* tied;
  FiguresRequest figures;  // for the negatives counted so far; untouched without positives
};

void rank_positives(const Input& input, const RanksRequest& request);

}  // namespace pairlens
