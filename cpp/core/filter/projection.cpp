#include "core/filter/projection.hpp"

#include <cmath>

#include "core/filter/packed.hpp"

namespace pairlens {
namespace {

// On ResNet-18 features and MiniLM embeddings, more of either leaves about as many pairs near.
constexpr int kSampleRows = 192, kIterations = 1;
constexpr int kFirstSampled = 1024;  // other rows judge the result

// Centred, and of unit length so that no outlier takes a direction for itself.
std::vector<double> sampled_directions(const Points& points) {
  const int64_t width = points.first.width;
  const std::vector<double> center = choose_frame(points).center;
  std::vector<double> sample(kSampleRows * width);
  for (int i = 0; i < kSampleRows; ++i) {
    const Matrix& matrix = i % 2 ? points.second : points.first;
    double* row = &sample[i * width];
    points.kernel.load(matrix, sampled(kFirstSampled + i, matrix.rows), 0, width, row);
    for (int64_t k = 0; k < width; ++k) row[k] -= center[k];
    const double scale = 1 / std::sqrt(points.kernel.square(row, width));
    for (int64_t k = 0; k < width; ++k) row[k] = std::isnormal(scale) ? row[k] * scale : 0;
  }
  return sample;
}

}  // namespace

// Subspace iteration, from some of the rows themselves.
Projection::Projection(const Points& points, int64_t columns)
    : kernel_(&points.kernel),
      width_(points.first.width),
      columns_(columns),
      padded_(round_up(columns, kPanel)),
      basis_(width_ * padded_) {
  const std::vector<double> sample = sampled_directions(points);
  for (int64_t k = 0; k < width_; ++k) {
    for (int64_t j = 0; j < columns; ++j) basis_[k * padded_ + j] = sample[j * width_ + k];
  }
  std::vector<double> images(kSampleRows * padded_);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    for (int i = 0; i < kSampleRows; ++i) apply(&sample[i * width_], &images[i * padded_]);
    for (int64_t k = 0; k < width_; ++k) {
      double column[kSampleRows];
      for (int i = 0; i < kSampleRows; ++i) column[i] = sample[i * width_ + k];
      kernel_->project(column, kSampleRows, images.data(), padded_, &basis_[k * padded_]);
    }
    orthonormalize();
  }
  shrink();
}

void Projection::keep_leading(int64_t columns) {
  const int64_t padded = round_up(columns, kPanel);
  std::vector<double> leading(width_ * padded);
  for (int64_t k = 0; k < width_; ++k)
    std::copy_n(&basis_[k * padded_], columns, &leading[k * padded]);
  basis_ = std::move(leading), columns_ = columns, padded_ = padded;
}

void Projection::apply(const double* row, double* out) const {
  kernel_->project(row, width_, basis_.data(), padded_, out);
}

bool Projection::is_covered(const double* row, Fit image) const {
  return 0x1p-58 * kernel_->square(row, width_) <= 0x1p-24 * image.square + 0x1p-61;
}

std::vector<double> Projection::products_with(int64_t column) const {
  std::vector<double> direction(width_), products(padded_);
  for (int64_t k = 0; k < width_; ++k) direction[k] = basis_[k * padded_ + column];
  apply(direction.data(), products.data());
  return products;
}

// By Gram and Schmidt. A direction of which only rounding is left becomes zero.
void Projection::orthonormalize() {
  for (int64_t j = 0; j < columns_; ++j) {
    const std::vector<double> products = products_with(j);
    const double scale = products[j] > 1e-16 ? 1 / std::sqrt(products[j]) : 0;
    for (int64_t k = 0; k < width_; ++k) {
      double* entries = &basis_[k * padded_];
      const double share = (entries[j] *= scale) * scale;
      for (int64_t later = j + 1; later < columns_; ++later)
        entries[later] -= share * products[later];
    }
  }
}

// Whatever the basis is, Gershgorin's theorem bounds how far it can stretch a square.
void Projection::shrink() {
  double stretch = 1;
  for (int64_t j = 0; j < columns_; ++j) {
    double sum = 0;
    for (const double product : products_with(j)) sum += std::abs(product);
    stretch = std::max(stretch, sum);
  }
  const double scale = 1 / std::sqrt(stretch * (1 + 0x1p-9));
  for (double& entry : basis_) entry *= scale;
}

}  // namespace pairlens
