// From a strip to the exact bin of each of its pairs: filter, then recheck.
#pragma once

#include "core/exact/recheck.hpp"
#include "core/filter/bins.hpp"

namespace pairlens {

// One thread's scratch space.
class StripBinner {
 public:
  StripBinner(const Packed& packed, const BinTable& table, const Limits<double>& limits)
      : packed_(packed),
        table_(table),
        limits_(limits),
        beyond_(uint16_t(limits.size())),
        recheck_(packed.points) {}

  // Fills `bins`; an entry that stands for no pair lies beyond every radius.
  // Returns a bit for each row that may have a pair within one.
  uint32_t bin(const Strip& strip);

  // Given `squares`, and the table's lower bounds in `bins`: makes these entries' bins exact.
  void bin_listed(const Strip& strip, const uint16_t* entries, int count);

  Rechecks rechecks() const { return recheck_.done; }

  alignas(64) StripOf<uint16_t> bins;
  alignas(64) StripOf<float> squares;  // the first stage's

 private:
  void settle(const Strip& strip, int count);
  int narrow(const Strip& strip, int count);

  const Packed& packed_;
  const BinTable& table_;
  const Limits<double>& limits_;
  const uint16_t beyond_;
  uint16_t entries_[kStripPairs + kCollectOverrun];
  // For each entry.
  float values_[kStripPairs], halves_[kStripPairs];
  uint16_t found_[kStripPairs];
  Recheck recheck_;
};

}  // namespace pairlens
