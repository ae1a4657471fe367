#include "core/filter/strip_binner.hpp"

namespace pairlens {
uint32_t StripBinner::bin(const Strip& strip) {
  const Kernel& kernel = packed_.points.kernel;
  const int n_columns = strip.input.n_columns;
  kernel.squares(strip.input, squares);
  uint32_t live = kernel.classify(squares, n_columns, table_.table, beyond_, bins);
  table_.for_exceptions(strip, [&](int r, int j) { bins[r][j] |= kUnsure, live |= 1u << r; });
  if (!live) return 0;
  strip.blank(bins, beyond_);
  int count = kernel.collect(bins, n_columns, entries_);
  if (count && !recheck_.is_hopeless(count)) count = narrow(strip, count);
  if (count) settle(strip, count);
  return live;
}

void StripBinner::bin_listed(const Strip& strip, const uint16_t* entries, int count) {
  std::copy_n(entries, count, entries_);
  if (count) count = narrow(strip, count);
  if (count) settle(strip, count);
}

void StripBinner::settle(const Strip& strip, int count) {
  recheck_.find_bins({entries_, count, packed_.patch_of(strip)}, limits_,
                     [&](uint16_t entry, uint16_t bin, bool) { at(bins, entry) = bin; });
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
