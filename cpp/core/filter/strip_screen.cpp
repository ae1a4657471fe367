#include "core/filter/strip_screen.hpp"

#include <utility>

namespace pairlens {

StripScreen::StripScreen(const Packed& packed, const Reaches& reaches, const Team& team,
                         const Taker& taker)
    : Screen(taker),
      packed_(packed),
      reaches_(reaches),
      largest_(packed.units.scaled(reaches.largest)),
      team_(team) {
  is_tight_ = packed.has_every_square();
}

void StripScreen::meet(Range rows, Range columns) {
  packed_.for_strips(rows, columns, team_, [&](const Strip& strip) {
    const Patch patch = packed_.patch_of(strip);
    if (is_needless(patch)) return;
    pass_on(patch, list_near(strip));
  });
}

int StripScreen::list_near(const Strip& strip) {
  const Kernel& kernel = packed_.points.kernel;
  kernel.squares(strip.input, squares_);
  strip.blank(squares_, INFINITY);
  float reaches[kPanel];
  std::fill_n(reaches, kPanel, largest_);
  for (int r = 0; r < strip.n_rows && reaches_.of_rows && !reaches_.both_ends; ++r) {
    reaches[r] = packed_.units.scaled(reaches_.at(packed_.first().order[strip.row + r]));
  }
  kernel.gather(strip.input, squares_, packed_.slack, reaches, 0, near_.of);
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
