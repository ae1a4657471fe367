#include "core/filter/list_screen.hpp"

namespace pairlens {

void ListScreen::meet(const Stairs& stairs) {
  const auto end_at = [&](int64_t top) {
    return stairs.ends ? stairs.ends[top / kPanel] : stairs.n_columns;
  };
  const int64_t each = 1 + stairs.n_next * kPanel / (stairs.n_rows + 1);
  int64_t fetched = 0;
  for (int64_t left = std::max<int64_t>(0, stairs.lead); left < end_at(0); left += kStripColumns) {
    const auto breadth_at = [&](int64_t top) {
      return int(std::min<int64_t>(kStripColumns, end_at(top) - left));
    };
    take_columns(stairs.columns + left, breadth_at(0));
    for (int64_t top = 0; top < stairs.n_rows; top += kPanel) {
      if (team_.stopped()) return;
      const Patch patch = {stairs.rows + top, stairs.columns + left,
                           int(std::min<int64_t>(kPanel, stairs.n_rows - top)), breadth_at(top)};
      const int64_t lead = std::max<int64_t>(-kPanel, top + stairs.lead - left);
      if (patch.n_columns <= std::max<int64_t>(0, lead)) break;
      if (const int64_t count = std::min(each, stairs.n_next - fetched))
        fetch_columns(stairs.next + fetched, int(count)), fetched += count;
      screen(patch, int(lead));
    }
  }
}

void OpenScreen::screen(const Patch& patch, int lead) {
  if (is_needless(patch)) return;
  int count = 0;
  for (int r = 0; r < patch.n_rows; ++r) {
    for (int j = std::max(0, r + lead); j < patch.n_columns; ++j)
      entries_[count++] = uint16_t(r * kStripColumns + j);
  }
  pass_on(patch, count);
}

}  // namespace pairlens
