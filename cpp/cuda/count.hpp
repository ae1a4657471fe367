// Count the pairs within each radius, on the current card.
#pragma once

#include "core/exact/points.hpp"
#include "cuda/block.hpp"

namespace pairlens::cuda {

// The outputs are on the host. They start at zero and end cumulative; kinds run total, same,
// different.
struct Request {
  Set first, second;  // of one width and element type
  bool within;        // unordered pairs of `first`; `second` repeats it
  Metric metric;
  const double* radii;  // never decreasing
  int64_t n_radii, n_classes;
  int64_t* counts;    // [kind][radius]
  int64_t* points;    // [kind][row][radius], or null
  int64_t* by_class;  // [class][class][radius], or null
  // These change no count, and 0 is the default of each.
  int64_t memory;  // the most bytes to use on the card
  int queue;       // borderline pairs after which a worker pauses
  // Told the share of the work that is done. It throws to stop the run.
  std::function<void(double share)> poll;
};

struct Effort {
  int64_t block_pairs = 0, rechecked = 0, full_queues = 0;
};

Effort count_pairs(const Request& request);

}  // namespace pairlens::cuda
