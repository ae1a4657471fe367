// Screens packed rows, strip by strip.
#pragma once

#include "core/filter/packed.hpp"
#include "core/filter/reaches.hpp"
#include "core/filter/screen.hpp"

namespace pairlens {

class StripScreen : public Screen {
 public:
  StripScreen(const Packed& packed, const Reaches& reaches, const Team& team, const Taker& taker);

  void meet(Range rows, Range columns);

 private:
  int list_near(const Strip& strip);

  const Packed& packed_;
  const Reaches& reaches_;
  const float largest_;
  const Team& team_;
  alignas(64) StripOf<float> squares_;
  CandidateLists<kPanel, kStripColumns> near_;
};

}  // namespace pairlens
