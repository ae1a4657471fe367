// Each row's k nearest rows, by the definition's distance and then by row.
#pragma once

#include <vector>

#include "core/plan/plan.hpp"

namespace pairlens {

struct Neighbor {
  double distance;
  int64_t row;
};

constexpr Neighbor kNobody = {HUGE_VAL, -1};

// How the nearest rows are found. Every route gives the same results; tests force each one.
enum class Route {
  automatic,
  exhaustive,  // every pair by the definition
  screened,    // by a pass; in strips, within a reach that is guessed with care
  rash,        // likewise, but about half the guesses fall short
};

constexpr unsigned kEveryKind = (1 << kKinds) - 1;

// Whether a list that admits these kinds can hold anything for a row with this label.
inline bool can_fill(unsigned admits, int32_t code) {
  return code >= 0 || admits >> kUnlabeled & 1;
}

struct NearestRequest {
  int64_t k;
  std::vector<unsigned> lists;  // for each list, a bit for each Kind of pair that it admits
  Plan plan;
  Route route;
  // Both [list][row][k], with this step from one to the next: 2 if they are fields of one array.
  double* distances;
  int64_t* rows;
  int64_t step;

  Neighbor read(int64_t place) const { return {distances[place * step], rows[place * step]}; }
  void write(int64_t place, Neighbor neighbor) const {
    distances[place * step] = neighbor.distance, rows[place * step] = neighbor.row;
  }
  // The k places from `first` on, with nobody in those that are left over.
  void write(int64_t first, const std::vector<Neighbor>& sorted) const {
    const int64_t count = int64_t(sorted.size());
    for (int64_t i = 0; i < k; ++i) write(first + i, i < count ? sorted[i] : kNobody);
  }
};

// Returns how many rows were searched by the definition alone.
int64_t find_nearest(const Input& input, const NearestRequest& request);

}  // namespace pairlens
