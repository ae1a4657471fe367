#include "core/filter/strip_binner.hpp"

namespace pairlens {
namespace {

constexpr uint32_t kEveryRow = (1u << kPanel) - 1;

}  // namespace

uint32_t StripBinner::bin(const Strip& strip) {
  if (packed_.is_truncated()) return bin_near_pairs(strip);
  const Kernel& kernel = packed_.points.kernel;
  const int n_columns = strip.input.n_columns;
  uint32_t live = kEveryRow;
  const bool filtered = packed_.rounding != Rounding::none;
  if (filtered) {
    kernel.squares(strip.input, squares);
    live = kernel.classify(squares, n_columns, table_.table, beyond_, bins);
    table_.for_exceptions(strip, [&](int r, int j) { bins[r][j] |= kUnsure, live |= 1u << r; });
    if (!live) return 0;
  } else {
    for (auto& row : bins) std::fill_n(row, n_columns, kUnsure);
  }
  strip.blank(bins, beyond_);
  int count = kernel.collect(bins, n_columns, entries_);
  if (count && filtered && !recheck_.is_hopeless(count)) count = narrow(strip, count);
  if (count) recheck_.settle(strip, entries_, count, bins);
  return live;
}

void StripBinner::bin_listed(const Strip& strip, const uint16_t* entries, int count) {
  std::copy_n(entries, count, entries_);
  if (count) count = narrow(strip, count);
  if (count) recheck_.settle(strip, entries_, count, bins);
}

uint32_t StripBinner::bin_near_pairs(const Strip& strip) {
  const Kernel& kernel = packed_.points.kernel;
  float reaches[kPanel];
  std::fill_n(reaches, kPanel, table_.scaled_limits[beyond_ - 1]);
  kernel.squares(strip.input, squares);
  strip.blank(squares, INFINITY);
  kernel.gather(strip.input, squares, packed_.slack, reaches, 0, near_.of);
  uint32_t live = 0;
  int count = 0;
  for (int r = 0; r < kPanel; ++r) {
    Candidates& row = near_.of[r];
    live |= uint32_t(row.count > 0) << r;
    for (int c = 0; c < row.count; ++c)
      entries_[count++] = uint16_t(r * kStripColumns + row.other[c]);
    row.count = 0;
  }
  if (!count) return 0;
  for (auto& row : bins) std::fill_n(row, strip.input.n_columns, beyond_);
  recheck_.settle(strip, entries_, count, bins);
  return live;
}

// A pair's own band is narrower than the table's. Keeps the entries that it does not settle.
int StripBinner::narrow(const Strip& strip, int count) {
  packed_.points.kernel.bands(strip.input, squares, packed_.slack, entries_, count, values_,
                              halves_);
  const Limits<float>& limits = table_.scaled_limits;
  for (int i = 0; i < count; ++i) found_[i] = at(bins, entries_[i]) - kUnsure;
  limits.search(values_, count, table_.window, found_);
  int left = 0;
  for (int i = 0; i < count; ++i) {
    const uint16_t entry = entries_[i], bin = found_[i];
    at(bins, entry) = bin;
    entries_[left] = entry;
    left += !limits.holds(bin, values_[i], halves_[i]);
  }
  return left;
}

}  // namespace pairlens
