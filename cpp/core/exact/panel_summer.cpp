#include "core/exact/panel_summer.hpp"

namespace pairlens {

void PanelSummer::sum(const Patch& patch) {
  const auto [rows, columns, n_rows, n_columns] = patch;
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

}  // namespace pairlens
