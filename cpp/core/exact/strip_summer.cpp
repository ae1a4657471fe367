#include "core/exact/strip_summer.hpp"

namespace pairlens {

void PanelSummer::sum(const int32_t* rows, int n_rows, const int32_t* columns, int n_columns) {
  std::fill_n(&sums[0][0], round_up(n_columns, kSummedTogether) * kPanel, 0.0);
  const Kernel& kernel = points_.kernel;
  const int64_t width = points_.first.width;
  alignas(64) double values[kSummedChunk];
  for (int64_t start = 0; start < width; start += kSummedChunk) {
    const int size = int(std::min<int64_t>(kSummedChunk, width - start));
    for (int r = 0; r < kPanel; ++r) {
      kernel.load(points_.first, rows[std::min(r, n_rows - 1)], start, size, values);
      for (int k = 0; k < size; ++k) panel_[k][r] = values[k];
    }
    kernel.accumulate(&panel_[0][0], points_.second, columns, n_columns, start, size, &sums[0][0]);
  }
}

void StripSummer::sum(const Strip& strip, const uint16_t* entries, int count, double* sums) {
  bool wanted[kStripColumns] = {};
  for (int i = 0; i < count; ++i) wanted[entries[i] % kStripColumns] = true;
  // A column of 16 pairs costs as much as 5 single ones, and laying out the panel as 16.
  if (count <= 16 + 5 * std::count(wanted, wanted + strip.n_columns, true)) {
    for (int i = 0; i < count; ++i) pairs_[i] = packed_.rows_of(strip, entries[i]);
    return packed_.points.sums(pairs_, count, sums);
  }
  int32_t columns[kStripColumns];
  int places[kStripColumns], n_columns = 0;
  for (int j = 0; j < strip.n_columns; ++j) {
    columns[places[j] = n_columns] = packed_.second().order[strip.column + j];
    n_columns += wanted[j];
  }
  panel_.sum(&packed_.first().order[strip.row], strip.n_rows, columns, n_columns);
  for (int i = 0; i < count; ++i) {
    sums[i] = panel_.sums[places[entries[i] % kStripColumns]][entries[i] / kStripColumns];
  }
}

}  // namespace pairlens
