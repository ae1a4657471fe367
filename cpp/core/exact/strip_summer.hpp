// The definition's sums for many pairs of a few rows: the last stage of a recheck.
#pragma once

#include "core/filter/packed.hpp"

namespace pairlens {

// Every pair of up to kPanel rows of the first set and kStripColumns of the second.
class PanelSummer {
 public:
  explicit PanelSummer(const Points& points) : points_(points) {}

  void sum(const int32_t* rows, int n_rows, const int32_t* columns, int n_columns);

  alignas(64) double sums[kStripColumns][kPanel];

 private:
  const Points& points_;
  alignas(64) double panel_[kSummedChunk][kPanel];
};

// Listed pairs of a strip.
class StripSummer {
 public:
  explicit StripSummer(const Packed& packed) : packed_(packed), panel_(packed.points) {}

  void sum(const Strip& strip, const uint16_t* entries, int count, double* sums);

 private:
  const Packed& packed_;
  RowPair pairs_[kStripPairs];
  PanelSummer panel_;
};

}  // namespace pairlens
