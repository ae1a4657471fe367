// Rules pairs out by their heads, in tiles, and the few that are left by their whole sketches.
#pragma once

#include "core/filter/list_screen.hpp"
#include "core/filter/reaches.hpp"
#include "core/filter/sketch.hpp"

namespace pairlens {

class SketchScreen : public ListScreen {
 public:
  SketchScreen(const Sketch& sketch, const Reaches& reaches, const Team& team, const Taker& taker);

  int64_t left_by_heads = 0, left_by_wholes = 0;

 private:
  template <int kCount>
  struct Limits {
    alignas(64) int32_t head[kCount], whole[kCount];
  };

  void take_columns(const int32_t* columns, int count) override;
  void fetch_columns(const int32_t* columns, int count) override;
  void screen(const Patch& patch, int lead) override;
  void pass_on_rows(const Patch& positions, int count);
  template <int kCount>
  void read_limits(const int32_t* positions, int count, Limits<kCount>& limits) const;

  const Sketch& sketch_;
  const Reaches& reaches_;
  const Buffer<int32_t> panels_;
  Limits<kPanel> rows_;
  Limits<kStripColumns> columns_;

  float share_left_ = 0;  // by the heads, of late
};

}  // namespace pairlens
