#include "core/filter/screen.hpp"

#include <utility>

namespace pairlens {

void Screen::pass_on(const Patch& patch, int count) {
  if (count >= kFewestAlone) return taker_.take({entries_, count, patch, nullptr, is_tight_});
  for (int i = 0; i < count; ++i) loose_[n_loose_++] = patch.pair(entries_[i]);
  if (n_loose_ >= kEnoughLoose) flush();
}

void Screen::flush() {
  if (!n_loose_) return;
  std::iota(entries_, entries_ + n_loose_, uint16_t(0));
  taker_.take({entries_, std::exchange(n_loose_, 0), {}, loose_, is_tight_});
}

}  // namespace pairlens
