// How rows are rounded to int16, and how far that can move a squared distance.
// band.md proves these formulas. They compile for the host and for a CUDA device.
#pragma once

#include <math.h>

#include <cstdint>

// Static, so that a file built for a wide instruction set keeps its copy to itself.
#ifdef __CUDACC__
#define PAIRLENS_SHARED __host__ __device__ static inline
#else
#define PAIRLENS_SHARED static inline
#endif

namespace pairlens {

// An int32 dot product covers one chunk of columns: 46,308² < 2³¹.
constexpr int kChunk = 256;
constexpr double kLongestChunk = 46300;
constexpr double kLargestElement = 32767;

// A float32 dot product is summed in chunks too, since its error grows with its length.
constexpr int kFloatChunk = 64;

// Rows outside these lengths, in the frame's units, are stored as zero.
constexpr double kShortestRow = 0x1p-32;
constexpr double kLongestRow = 0x1p50;

// On a grid, float32 holds every intermediate exactly while no squared length exceeds this.
constexpr double kLargestGridSquare = 0x1p22;

// A row y is stored as z = step · q, with q in int16 and |z| = |y| up to rounding.
struct Fit {
  float step;
  float square;  // |z|²
  float length;  // at least |z|
  float error;   // at least |y - z|; infinite for a row that could not be stored
};

// The terms of the band that do not depend on the pair. Both are zero on a grid.
struct Slack {
  float relative;  // float rounding, as a share of the two squared lengths
  float absolute;  // underflow
};

// `sums` is the number of integer dot products that are added up in float32.
// The frame multiplies rows by 2^exponent.
PAIRLENS_SHARED Slack slack_for(int64_t sums, int64_t width, int exponent) {
  return {float(double(sums + 14) * 0x1.04p-24),
          float(0x1p-60 + ldexp(double(width), 2 * exponent - 1073))};
}

// What `sums` is for rows kept in float32: the roundings that one product can pass through.
PAIRLENS_SHARED int64_t float_sums(int64_t width) {
  return (width < kFloatChunk ? width : kFloatChunk) + (width + kFloatChunk - 1) / kFloatChunk;
}

PAIRLENS_SHARED float rounded_up(double positive) { return float(positive * (1 + 0x1p-20)); }

// The step at which a row just fills int16 or the accumulator.
PAIRLENS_SHARED double finest_step(double longest_chunk, double largest_element) {
  const double by_chunk = longest_chunk / kLongestChunk;
  const double by_element = largest_element / kLargestElement;
  return by_chunk > by_element ? by_chunk : by_element;
}

// From |q|² and |y - step · q|².
PAIRLENS_SHARED Fit fit_of(float step, double integer_square, double residual_square) {
  const double square = double(step) * step * integer_square;
  const double length = sqrt(square);
  return {step, float(square), rounded_up(length),
          rounded_up(sqrt(residual_square) + 0x1p-40 * length)};
}

// For a row of this length outside [kShortestRow, kLongestRow].
PAIRLENS_SHARED Fit fit_of_zeroed_row(double length) {
  return {0, 0, 0, length < kShortestRow ? float(2 * kShortestRow) : INFINITY};
}

// The pair's sum by the definition, in the frame's units, lies within this of `square`, which is
// a.square + b.square - 2 · a.step · b.step · (a.q · b.q) as a kernel computed it.
// Never smaller for a larger argument, and infinite for a row that could not be stored.
PAIRLENS_SHARED float half_width(float square, Fit a, Fit b, Slack slack) {
  const float rounding = slack.relative * (a.square + b.square) + slack.absolute;
  const float errors = a.error + b.error;
  const float distance = sqrtf((square > 0 ? square : 0) + rounding);
  const float by_triangle = errors * (2 * distance + errors);
  const float by_product = 2 * (a.error * b.length + b.error * a.length + a.error * b.error);
  // Infinity times a zero length makes by_product NaN, and so loses this comparison.
  return ((by_product < by_triangle ? by_product : by_triangle) + rounding) * (1 + 0x1p-18f);
}

// Like half_width, and as narrow for all but near pairs, without a square root.
PAIRLENS_SHARED float half_width_at_any_square(Fit a, Fit b, Slack slack) {
  const float rounding = slack.relative * (a.square + b.square) + slack.absolute;
  const float by_product = 2 * (a.error * b.length + b.error * (a.length + a.error));
  const float half = (by_product + rounding) * (1 + 0x1p-18f);
  return half < INFINITY ? half : INFINITY;  // not NaN
}

// How many of the `count` >= 1 sorted limits lie below `value`. No branch depends on the data.
template <class T>
PAIRLENS_SHARED int bin_of(const T* limits, int count, T value) {
  int first = 0;
  for (; count > 1; count -= count / 2) {
    first += -int(limits[first + count / 2 - 1] < value) & count / 2;
  }
  return first + (limits[first] < value);
}

}  // namespace pairlens
