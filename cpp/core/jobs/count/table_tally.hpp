// Totals without bins: each pair adds one to its cell of the table, and the cells are added to
// their bins at the end. Narrow rows spend most of their time on that step.
#pragma once

#include <vector>

#include "core/filter/strip_binner.hpp"
#include "core/jobs/count/reductions.hpp"
#include "core/plan/pass.hpp"

namespace pairlens {

// One thread's part.
class TableTally {
 public:
  // Whether it can be quicker than binning, in a pass that wants totals alone.
  static bool suits(const Pass& pass, const BinTable& table, const CountRequest& request);

  TableTally(const Kernel& kernel, const BinTable& table, StripBinner& binner,
             Reductions::Local& totals);

  // False if the strip is left to be binned. Rows are in the order of their labels.
  bool add(const Strip& strip);
  void finish();

 private:
  uint16_t bin_at(int64_t key) const { return table_.cell_or_end(key - kSpareCells); }
  int16_t start_of(int64_t key) const { return bin_at(key) & kUnsure ? INT16_MIN : 0; }
  int list_exceptions(const Strip& strip, Kind kind, int count);

  const Kernel& kernel_;
  const BinTable& table_;
  Table lookup_;
  StripBinner& binner_;
  Reductions::Local& totals_;
  // In 16 bits, to stay in the L1 cache. A count is negative if its cell is unsure, or if it is
  // full.
  std::vector<int16_t> counts_[kKinds];
  int strips_to_skip_ = 0;
  alignas(64) StripOf<uint32_t> keys_;
  uint16_t entries_[kStripPairs];  // the pairs that are not tallied
};

}  // namespace pairlens
