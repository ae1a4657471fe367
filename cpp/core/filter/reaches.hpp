// How far a job needs to look.
#pragma once

#include <atomic>
#include <cstdint>

namespace pairlens {

// A pair may be skipped if its sum by the definition is above its reach.
struct Reaches {
  double largest;
  // If set, a reach for each row of the first set. The job may lower them during the pass.
  const std::atomic<double>* of_rows = nullptr;
  // Within one set: a pair has the larger reach of its two rows.
  bool both_ends = false;

  double at(int64_t row) const {
    return of_rows ? of_rows[row].load(std::memory_order_relaxed) : largest;
  }
};

}  // namespace pairlens
