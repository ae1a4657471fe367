// The radii as bounds on a pair's sum, in float64 or in the frame's float32.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "core/exact/points.hpp"

namespace pairlens {

template <class T>
class Limits {
 public:
  // In increasing order.
  explicit Limits(std::vector<T> limits) : padded_(std::move(limits)) {
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    padded_.insert(padded_.begin(), -kInfinity);
    padded_.push_back(kInfinity);
  }

  int size() const { return int(padded_.size()) - 2; }
  // Also -infinity before the first, and infinity after the last.
  T operator[](int k) const { return padded_[k + 1]; }

  T last() const { return (*this)[size() - 1]; }

  int bin_of(T value) const { return pairlens::bin_of(&padded_[1], size(), value); }

  // The bins of many values, each known to be from bins[i] to bins[i] + window. Taking one step
  // for all values before the next lets the searches overlap.
  void search(const T* values, int count, int window, uint16_t* bins) const {
    const T* limits = &padded_[1];
    const uint16_t last_start = uint16_t(size() - window);
    for (int i = 0; i < count; ++i) bins[i] = std::min(bins[i], last_start);
    for (int candidates = window + 1; candidates > 1; candidates -= candidates / 2) {
      const int half = candidates / 2;
      for (int i = 0; i < count; ++i) {
        bins[i] = uint16_t(bins[i] + (-int(limits[bins[i] + half - 1] < values[i]) & half));
      }
    }
  }

  // Whether the whole interval lies in this bin. Never so if `half` is infinite or NaN.
  bool holds(int bin, T value, T half) const {
    return int((*this)[bin - 1] < value - half) & int(value + half <= (*this)[bin]);
  }

 private:
  std::vector<T> padded_;
};

// The largest sum within each of the increasing radii.
inline Limits<double> limits_of(const double* radii, int count, Metric metric) {
  std::vector<double> sums(count);
  for (int k = 0; k < count; ++k) sums[k] = limit_of(radii[k], metric);
  return Limits<double>(std::move(sums));
}

}  // namespace pairlens
