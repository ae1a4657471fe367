// The definition's sums for every pair of a patch.
#pragma once

#include "core/exact/points.hpp"
#include "core/exact/shortlist.hpp"

namespace pairlens {

class PanelSummer {
 public:
  explicit PanelSummer(const Points& points) : points_(points) {}

  void sum(const Patch& patch);

  alignas(64) double sums[kStripColumns][kPanel];

 private:
  const Points& points_;
  alignas(64) double panel_[kSummedChunk][kPanel];
};

}  // namespace pairlens
