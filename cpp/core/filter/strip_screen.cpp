#include "core/filter/strip_screen.hpp"

#include <utility>

namespace pairlens {

StripScreen::StripScreen(const Packed& packed, const float* reaches, const Team& team,
                         const Taker& taker)
    : Screen(taker), packed_(packed), reaches_(reaches), team_(team) {
  is_tight_ = packed.has_every_square();
}

void StripScreen::meet(Range rows, Range columns) {
  packed_.for_strips(rows, columns, team_, [&](const Strip& strip) {
    const Patch patch = packed_.patch_of(strip);
    if (is_needless(patch)) return;
    pass_on(patch, packed_.rounding == Rounding::none ? list_all(strip) : list_near(strip));
  });
}

int StripScreen::list_all(const Strip& strip) {
  int count = 0;
  for (int r = 0; r < strip.n_rows; ++r) {
    for (int j = strip.first_column(r); j < strip.n_columns; ++j) {
      entries_[count++] = uint16_t(r * kStripColumns + j);
    }
  }
  return count;
}

int StripScreen::list_near(const Strip& strip) {
  const Kernel& kernel = packed_.points.kernel;
  kernel.squares(strip.input, squares_);
  strip.blank(squares_, INFINITY);
  kernel.gather(strip.input, squares_, packed_.slack, reaches_ + strip.row, 0, near_.of);
  int count = 0;
  for (int r = 0; r < strip.n_rows; ++r) {
    Candidates& row = near_.of[r];
    for (int c = 0, listed = std::exchange(row.count, 0); c < listed; ++c) {
      entries_[count++] = uint16_t(r * kStripColumns + row.other[c]);
    }
  }
  return count;
}

}  // namespace pairlens
