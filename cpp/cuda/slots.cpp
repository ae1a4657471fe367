#include "cuda/slots.hpp"

#include <algorithm>
#include <cfloat>
#include <iterator>

#include "core/filter/frame.hpp"

namespace pairlens::cuda {

CellRule fill_table(const double* limits, int count, int exponent, LimitTable& table) {
  std::fill(std::begin(table.edges), std::end(table.edges), INFINITY);
  table.edges[0] = -INFINITY;
  float* const scaled = table.edges + 1;
  std::transform(limits, limits + count, scaled,
                 [&](double limit) { return scaled_limit(limit, exponent); });

  // Radii of 0 and ∞ share the end cells, and so do not stretch the rest.
  const float* least = std::upper_bound(scaled, scaled + count, 0.0f);
  const float* end = std::lower_bound(scaled, scaled + count, FLT_MAX);
  CellRule rule = {0, 0, 0, 1};
  if (least < end) rule = {bits_of(*least) - 1, bits_of(end[-1]), 0, 1};
  while ((rule.high - rule.low) >> rule.shift >= kCells) ++rule.shift;

  int bin = 0;
  for (int cell = 0; cell < kCells; ++cell) {
    table.first_bins[cell] = uint16_t(bin);
    while (bin < count && cell_of(scaled[bin], rule) == cell) ++bin;
    while (bin - table.first_bins[cell] >= 2 * rule.stride) rule.stride *= 2;
  }
  return rule;
}

}  // namespace pairlens::cuda
