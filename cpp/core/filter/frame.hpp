// The coordinates in which rows are rounded. They affect speed alone, never a count.
#pragma once

#include <cfloat>
#include <optional>
#include <utility>
#include <vector>

#include "core/exact/points.hpp"

namespace pairlens {

// A point p becomes (p - center) · 2^exponent.
struct Frame {
  std::vector<double> center;  // in each column, a value that some point has
  int exponent;                // brings a typical row near 1
  // Set if the sampled rows are small integers at this exponent, as binary and int8 vectors are.
  // Their distances can then be computed without any error, ties included.
  std::optional<int> grid_exponent;
  // Set if the sampled rows hold only these two values, as scaled binary and one-hot vectors do.
  std::optional<std::pair<double, double>> two_values;
};

// From a sample of the rows; both matrices have some.
Frame choose_frame(const Points& points);

// The largest float not above sum · 4^exponent: a float is above one just if it is above the other.
float scaled_limit(double sum, int exponent);

inline int32_t bits_of(float value) { return __builtin_bit_cast(int32_t, value); }
inline float float_of(int32_t bits) { return __builtin_bit_cast(float, bits); }

// The largest finite float not above a value that is not negative.
inline float rounded_down(double value) {
  const float nearest = float(std::min<double>(value, FLT_MAX));
  return float_of(bits_of(nearest) - (nearest > value));
}

}  // namespace pairlens
