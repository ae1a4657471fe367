#include "core/filter/packed.hpp"

#include <cmath>
#include <cstring>

namespace pairlens {
namespace {

constexpr int64_t kBlockBytes = 256 << 10;  // packed columns that stay in a core's L2 cache

void lay_out(PackedSet& set, Order order, const int32_t* codes) {
  set.order = std::move(order);
  const int64_t padded = round_up(set.rows(), kColumnStep);
  set.codes.assign(padded, -1);
  for (int64_t i = 0; i < set.rows(); ++i) set.codes[i] = codes[set.order[i]];
  for (auto* field : {&set.step, &set.square, &set.length, &set.error}) field->resize(padded);
}

// Whether every value - center is exact, and no scaling of it can underflow to an integer.
bool subtracts_exactly(const double* values, const double* center, int64_t width) {
  int64_t inexact = 0;
  for (int64_t k = 0; k < width; ++k) {
    const double offset = values[k] - center[k];
    inexact += (offset + center[k] != values[k]) | (values[k] - offset != center[k]) |
               ((offset != 0) & (std::abs(offset) < 0x1p-500));
  }
  return !inexact;
}

// Equal columns add nothing, so the definition's sum is the same wherever the others lie.
std::vector<double> steps_of(double gap, int64_t width) {
  std::vector<double> steps(width + 1);
  for (int64_t k = 0; k < width; ++k) steps[k + 1] = steps[k] + gap * gap;
  return steps;
}

// Any third value becomes a half, which lies off the grid.
void to_bits(double* values, int64_t width, double zero, double one) {
  for (int64_t k = 0; k < width; ++k)
    values[k] = values[k] == zero ? 0 : values[k] == one ? 1 : 0.5;
}

}  // namespace

Packed::Packed(const Input& input, const Points& points, Order first_order, Order second_order,
               Rounding asked, int64_t columns, Team& team)
    : points(points), rounding(asked), width(columns), block_columns(kStripColumns) {
  lay_out(sets_[0], std::move(first_order), input.first_codes);
  if (!points.within) lay_out(sets_[1], std::move(second_order), input.second_codes);
  if (asked != Rounding::none) {
    const Frame frame = choose_frame(points);
    const auto pack_both = [&](Units tried) {
      units = std::move(tried);
      rounding = units.on_grid ? Rounding::int16 : asked;
      scale_ = std::ldexp(1.0, units.exponent);
      return pack(frame, points.first, sets_[0], team) &&
             (points.within || pack(frame, points.second, sets_[1], team));
    };
    const auto values = frame.two_values;
    const bool fits_grid =
        values ? pack_both(
                     Units(0, true, steps_of(values->first - values->second, points.first.width)))
               : frame.grid_exponent && pack_both(Units(*frame.grid_exponent, true));
    if (!fits_grid) pack_both(Units(frame.exponent));
  }
  const bool floats = rounding == Rounding::float32;
  if (!units.on_grid) {
    slack = slack_for(floats ? float_sums(width) : (width + kChunk - 1) / kChunk, width,
                      units.exponent);
  }
  const int64_t row_bytes = width * (floats ? 4 : 2);
  while (block_columns > kColumnStep && block_columns * row_bytes > kBlockBytes) block_columns /= 2;
}

// From a point, which is overwritten, to its words. On a grid the error is 0 only if it fits.
Fit Packed::round_row(const Frame& frame, double* row, void* out) const {
  const Kernel& kernel = points.kernel;
  const int64_t padded = round_up(width, kPanel);
  const double scale = scale_, *center = frame.center.data();
  if (units.has_two_values()) {
    to_bits(row, width, frame.two_values->first, frame.two_values->second);
  } else {
    if (units.on_grid && !subtracts_exactly(row, center, width)) return fit_of_zeroed_row(HUGE_VAL);
    for (int64_t k = 0; k < width; ++k) row[k] = (row[k] - center[k]) * scale;
  }
  if (rounding == Rounding::float32) return kernel.narrow(row, padded, static_cast<float*>(out));
  return kernel.quantize(row, padded, units.on_grid, static_cast<int16_t*>(out));
}

// False if a row turns out not to lie on the grid.
bool Packed::pack(const Frame& frame, const Matrix& matrix, PackedSet& set, Team& team) const {
  const int64_t padded = round_up(width, kPanel);
  const int64_t words = set.words = rounding == Rounding::float32 ? width : (width + 1) / 2;
  set.values.reset();
  set.values = allocate<int32_t>(set.codes.size() * words);
  std::atomic<bool> fits{true};
  team.share_ranges(
      int64_t(set.codes.size()), rows_a_task(matrix), [&](int64_t begin, int64_t end) {
        std::vector<double> row(padded);
        const Buffer<char> rounded = allocate<char>(4 * padded);
        for (int64_t i = begin; i < end && fits && !team.stopped(); ++i) {
          if (i < set.rows()) {
            prefetch_row(matrix, set.order[std::min(i + kPrefetchAhead, set.rows() - 1)]);
            points.kernel.load(matrix, set.order[i], 0, width, row.data());
            const Fit fit = round_row(frame, row.data(), rounded.get());
            if (units.on_grid && fit.error != 0) return void(fits = false);
            set.step[i] = fit.step;
            set.square[i] = fit.square;
            set.length[i] = fit.length;
            set.error[i] = fit.error;
          } else {
            std::memset(rounded.get(), 0, 4 * words);
          }
          int32_t* lane = set.values.get() + i / kPanel * kPanel * words + i % kPanel;
          for (int64_t k = 0; k < words; ++k)
            std::memcpy(lane + k * kPanel, rounded.get() + 4 * k, 4);
        }
      });
  return fits;
}

}  // namespace pairlens
