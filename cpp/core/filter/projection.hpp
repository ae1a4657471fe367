// A map to a few columns that keeps most of a distance, and lengthens none. band.md, "Projections".
#pragma once

#include <vector>

#include "core/exact/points.hpp"

namespace pairlens {

class Projection {
 public:
  // Limits under which band.md bounds the rounding.
  static constexpr int64_t kMostColumns = 64, kWidest = 1 << 14;

  // Onto a sample's principal components, roughly, in their order.
  Projection(const Points& points, int64_t columns);

  int64_t columns() const { return columns_; }
  void keep_leading(int64_t columns);

  // Writes columns(), padded with zeros to a multiple of kPanel.
  void apply(const double* row, double* out) const;

  // Whether the rounding in `apply` lies within the band, for a row with this fit of its image.
  bool is_covered(const double* row, Fit image) const;
  static Slack widened(Slack slack) {
    return {slack.relative + 0x1.1p-24f, slack.absolute + 0x1p-59f};
  }

 private:
  std::vector<double> products_with(int64_t column) const;
  void orthonormalize();
  void shrink();

  const Kernel* kernel_;
  int64_t width_, columns_, padded_;
  std::vector<double> basis_;  // [width][padded]
};

}  // namespace pairlens
