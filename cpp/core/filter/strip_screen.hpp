// Screens packed rows, strip by strip.
#pragma once

#include "core/filter/packed.hpp"
#include "core/filter/screen.hpp"

namespace pairlens {

class StripScreen : public Screen {
 public:
  // `reaches` has the largest square that is wanted, for each padded position of the first set.
  StripScreen(const Packed& packed, const float* reaches, const Team& team, const Taker& taker);

  void meet(Range rows, Range columns) override;

 private:
  int list_all(const Strip& strip);
  int list_near(const Strip& strip);

  const Packed& packed_;
  const float* reaches_;
  const Team& team_;
  alignas(64) StripOf<float> squares_;
  CandidateLists<kPanel, kStripColumns> near_;
};

}  // namespace pairlens
