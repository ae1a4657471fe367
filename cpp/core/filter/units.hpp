// The float32 in which a job holds squares: the definition's sums times 4^exponent, or on a grid
// whole numbers that stand for them.
#pragma once

#include <cmath>
#include <vector>

#include "core/filter/frame.hpp"

namespace pairlens {

class Units {
 public:
  explicit Units(int exponent = 0, bool on_grid = false, std::vector<double> steps = {})
      : exponent(exponent),
        on_grid(on_grid),
        unit_(std::ldexp(1.0, -2 * exponent)),
        steps_(std::move(steps)) {}

  // The definition's sum for a kernel's square.
  double sum_on_grid(float square) const {
    return steps_.empty() ? square * unit_ : steps_[size_t(square)];
  }

  // A limit on the sum, in these units. A square is above one just if its sum is above the other.
  float scaled(double limit) const {
    if (steps_.empty() || std::isinf(limit)) return scaled_limit(limit, exponent);
    return float(std::upper_bound(steps_.begin(), steps_.end(), limit) - steps_.begin() - 1);
  }

  bool has_two_values() const { return !steps_.empty(); }

  int exponent;
  bool on_grid;

 private:
  double unit_;  // the sum for a square of 1
  // For rows of two values, which are packed as 0 and 1: the sum for each number of columns that
  // differ.
  std::vector<double> steps_;
};

}  // namespace pairlens
