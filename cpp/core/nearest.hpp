// Each row's k nearest rows, by the definition's distance and then by row.
#pragma once

#include <vector>

#include "core/points.hpp"

namespace pairlens {

struct Neighbor {
  double distance;
  int64_t row;

  bool operator<(const Neighbor& other) const {
    return distance < other.distance || (distance == other.distance && row < other.row);
  }
};

struct NearestRequest {
  int64_t k;
  std::vector<unsigned> lists;  // for each list, a bit for each Kind of pair that it admits
  Neighbor* nearest;            // [list][row][k], filled with infinity and -1 beforehand
};

void find_nearest(const Input& input, const NearestRequest& request);

}  // namespace pairlens
