// How rows are rounded to three int8 limbs, and how far that can move a squared distance.
// README.md proves these formulas. They compile for the host and the device.
#pragma once

#include "core/filter/band.hpp"

namespace pairlens::cuda {

constexpr int kLimbs = 3;
constexpr double kLargestInteger = 127 << 16;
// A grid's integers are stored times this, so that their low limb is zero and nothing is dropped.
constexpr double kGridFactor = 256;

// The integer is 2¹⁶ · of[0] + 2⁸ · of[1] + of[2], and each limb is in [-128, 127].
struct Limbs {
  int of[kLimbs];
};

PAIRLENS_SHARED Limbs limbs_of(int32_t integer) {
  const int32_t biased = integer + 0x808080;  // not negative, so its bytes are its digits
  return {{(biased >> 16) - 128, (biased >> 8 & 255) - 128, (biased & 255) - 128}};
}

// One value's part in the bound on the three limb products that are left out.
PAIRLENS_SHARED double dropped_by(Limbs limbs) {
  const double middle = limbs.of[1] + limbs.of[2] / 512.0, low = limbs.of[2];
  return 256 * (middle * middle + low * low);
}

// The kept part of a dot product, over 2¹⁶, from the sums of products whose limbs' indices add up
// to 0, 1 and 2. It is rounded once.
PAIRLENS_SHARED float kept_dot(int32_t high, int32_t middle, int32_t low) {
  return float(int64_t(high) * 65536 + int64_t(middle) * 256 + low);
}

// What the filter knows of a row besides its limbs.
struct alignas(16) Summary {
  float step;    // 2⁸ times the fit's, to match kept_dot
  float square;  // the fit's
  float margin;  // two rows' margins add up to a band for their pair
  int32_t code;  // a class from 0, or -1 for no label
};

// `dropped` is the sum of dropped_by over the row.
PAIRLENS_SHARED Summary summary_of(Fit fit, double dropped, Slack slack, int32_t code) {
  constexpr double kBalance = 0x1p-23;  // any value is valid; the best is a usual error / length
  const double step = fit.step, error = fit.error, length = fit.length;
  const double rounding = error * error * (1 + 1 / kBalance) + kBalance * length * length;
  const double arithmetic = double(slack.relative) * fit.square + slack.absolute;
  const double margin = rounding + arithmetic + step * step * dropped;
  return {256 * fit.step, fit.square, rounded_up(margin * (1 + 0x1p-9)), code};
}

PAIRLENS_SHARED Summary summary_on_grid(double square, int32_t code) {
  return {float(256 / kGridFactor), float(square), 0, code};
}

// Whether value - center is exact and, once scaled, an integer that did not arise by underflow.
PAIRLENS_SHARED bool is_on_grid(double value, double center, double scale) {
  const double offset = value - center;
  return offset + center == value && value - offset == center &&
         (offset == 0 || fabs(offset * scale) >= 1) && offset * scale == rint(offset * scale);
}

// Holds the pair's sum by the definition, in the frame's units.
struct Band {
  float low, high;
};

PAIRLENS_SHARED Band band_of(float dot, Summary a, Summary b) {
  const float square = fmaf(dot * (-2 * a.step), b.step, a.square + b.square);
  const float half = a.margin + b.margin;
  return {square - half, square + half};
}

}  // namespace pairlens::cuda
