// List the pairs within a radius.
#pragma once

#include "core/exact/points.hpp"
#include "core/plan/plan.hpp"

namespace pairlens {

struct ClosePair {
  int32_t first, second;  // within one set, the lower row first
  double distance;
};

struct WithinRequest {
  const double* radii;  // one for each row of the first set; within one set, all equal
  // List only the pairs that join two groups of rows, and leave their distances out.
  bool spanning;
  Plan plan;
  ClosePair* pairs;  // in no order
  int64_t room;      // the search ends when it is full
};

// Returns how many pairs it has listed.
int64_t list_within(const Input& input, const WithinRequest& request);

}  // namespace pairlens
