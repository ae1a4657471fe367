// Rough costs in cycles, by which plans are compared. Set on a Zen 5, with each of its kernels, on
// embeddings of texts and images from 64 to 2,048 wide.
#pragma once

#include <cmath>

#include "core/exact/points.hpp"

namespace pairlens {

class Costs {
 public:
  explicit Costs(const Points& points)
      : kernel_(points.kernel),
        width_(double(points.first.width)),
        bytes_(width_ * size_of(points.first)),
        narrowness_(64.0 / kernel_.vector_bytes) {}

  // Of a pair.
  double cached_recheck() const { return 45 + bytes_ / 30; }
  double recheck() const { return 60 + bytes_ / 4; }
  double square(int64_t columns) const { return (double(columns) / 2 + 20) * kernel_.short_cycles; }
  double head(int bytes) const { return (bytes / 4 + 3) * kernel_.byte_cycles; }
  double whole(int bytes) const { return 20 + narrowness_ * bytes / 10; }

  // Of a row.
  double packing(int64_t columns) const { return 300 + 5 * double(columns); }
  double sketching(int bytes) const {
    return 200 + narrowness_ * (width_ / 2 + bytes) + width_ / 2 * bytes * kernel_.short_cycles;
  }
  double planting(double neighbors) const { return 1500 + 60 * neighbors; }  // in a tree

  // Of a row and a centre: placing it, its key, and its turn if a share of the rows have one.
  double center(int bytes, double share) const {
    return 1 + narrowness_ + (kernel_.bytes_wrap ? 7 : 5) * bytes / 4 * kernel_.byte_cycles +
           share * (8 + 4 * narrowness_);
  }
  double two_cells() const { return 1000; }

  // Of a round of subspace iteration, for some components up to the `last`.
  double round(int64_t n_sampled, int count, int last) const {
    return width_ * count * (2.5 * double(n_sampled) + 3 * last) * narrowness_ / 32;
  }

 private:
  const Kernel& kernel_;
  const double width_, bytes_, narrowness_;
};

}  // namespace pairlens
