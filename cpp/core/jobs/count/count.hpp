// Count the pairs within each radius.
#pragma once

#include "core/jobs/nearest/nearest.hpp"
#include "core/plan/plan.hpp"

namespace pairlens {

// Three kinds of bin, for this many radii, fit in 15 bits.
constexpr int kMostRadii = 8192;

// How pairs are added up. Like a plan, it changes no result.
enum class Tally {
  automatic,
  binned,    // by the bin of each pair
  tabled,    // totals by the cells of the table, wherever a strip allows
  weighted,  // by the weights of a few distinct rows, in a set of any size that has few
};

// The outputs start at zero and end cumulative. Kinds run total, same, different.
struct CountRequest {
  const double* radii;  // increasing
  int n_radii;          // 1 to kMostRadii
  int64_t n_classes;
  Plan plan;
  Tally tally;
  int64_t* counts;    // [kind][radius]
  int64_t* points;    // [row][kind][radius], with one spare radius at the end; or null
  int64_t* by_class;  // [class][class][radius]; or null
  const NearestRequest* nearest = nullptr;  // for the same pass, if both sets have rows
};

struct CountReport {
  Plan plan;
  Tally tally;
  int64_t estimated = 0, exact = 0;  // pairs that reached each stage of the recheck
};

CountReport count_pairs(const Input& input, const CountRequest& request);

}  // namespace pairlens
