#include "core/filter/screen.hpp"

#include <numeric>
#include <utility>

namespace pairlens {

void Screen::pass_on(const Patch& patch, int count) {
  if (count >= kFewestAlone) return taker_.take({entries_, count, patch, nullptr, is_tight_});
  pass_on_loose(count, [&](uint16_t entry) { return patch.pair(entry); });
}

void Screen::flush() {
  if (!n_loose_) return;
  std::iota(entries_, entries_ + n_loose_, uint16_t(0));
  taker_.take({entries_, std::exchange(n_loose_, 0), {}, loose_, is_tight_});
}

}  // namespace pairlens
