#include "core/filter/basis.hpp"

#include <cmath>
#include <cstring>
#include <utility>

#include "core/filter/frame.hpp"

namespace pairlens {
namespace {

// The ball's radius, in median lengths. A longer row is drawn in, which hides some of its
// distances.
constexpr double kMediansInBall = 3;
constexpr int kMeasuredRows = 48;

double scale_for(const Points& points, const Frame& frame) {
  const double unit = std::ldexp(1.0, frame.exponent);
  std::vector<double> point(points.first.width), squares;
  for (int i = 0; i < kMeasuredRows; ++i) {
    const auto [matrix, row] = row_of(points, sampled(i, points.rows()));
    points.kernel.load(matrix, row, 0, matrix.width, point.data());
    for (int64_t k = 0; k < matrix.width; ++k) point[k] = (point[k] - frame.center[k]) * unit;
    squares.push_back(points.kernel.square(point.data(), matrix.width));
  }
  const double length = std::clamp(std::sqrt(quantile(squares, 0.5)), 0x1p-100, 0x1p100);
  return unit * kBallRadius / (kMediansInBall * length);
}

// By Hadamard's matrix, of a size that is a power of two.
void mix(float* vectors, int count, int64_t width) {
  for (int gap = 1; gap < count; gap *= 2) {
    for (int i = 0; i < count; ++i) {
      float *a = vectors + i * width, *b = vectors + (i ^ gap) * width;
      for (int64_t k = 0; k < width * !(i & gap); ++k) {
        const float sum = a[k] + b[k], difference = a[k] - b[k];
        a[k] = sum, b[k] = difference;
      }
    }
  }
}

// False, and the vector is zero, if its length is not above `least`.
bool normalize(float* vector, int64_t width, double least) {
  double squares[kPanel] = {};
  for (int64_t k = 0; k < width; k += kPanel) {
    for (int i = 0; i < kPanel; ++i) squares[i] += double(vector[k + i]) * vector[k + i];
  }
  const double length = std::sqrt(std::accumulate(squares, squares + kPanel, 0.0));
  const double scale = length > least ? 1 / length : 0;
  for (int64_t k = 0; k < width; ++k) vector[k] = float(vector[k] * scale);
  return scale != 0;
}

}  // namespace

Basis::Basis(const Points& points, int64_t n_sampled, Team& team)
    : points(points),
      width_(round_up(points.first.width, kPanel)),
      n_sampled_(round_up(n_sampled, kPanel)),
      sample_(allocate<float>(n_sampled_ * width_)) {
  Frame frame = choose_frame(points);
  scale = scale_for(points, frame);
  center_ = std::move(frame.center);
  center_.resize(width_);
  team.share_ranges(n_sampled_, 256, [&](int64_t begin, int64_t end) {
    std::vector<double> point(width_);
    std::vector<int16_t> drawn(width_);
    for (int64_t i = begin; i < end; ++i) {
      draw_in(sampled(i, points.rows()), point.data(), drawn.data());
      std::copy(drawn.begin(), drawn.end(), &sample_[i * width_]);
    }
  });
  std::vector<float> mean(width_);
  for (int64_t i = 0; i < n_sampled_; ++i) {
    for (int64_t k = 0; k < width_; ++k) mean[k] += sample_[i * width_ + k];
  }
  for (int64_t k = 0; k < width_; ++k) {
    const double moved = center_[k] + (mean[k] /= float(n_sampled_)) / scale;
    if (std::isfinite(moved)) center_[k] = moved;
  }
  for (int64_t i = 0; i < n_sampled_; ++i) {
    for (int64_t k = 0; k < width_; ++k) sample_[i * width_ + k] -= mean[k];
  }
}

double Basis::draw_in(int64_t number, double* point, int16_t* out) const {
  const auto [matrix, row] = row_of(points, number);
  points.kernel.load(matrix, row, 0, matrix.width, point);
  std::fill(point + matrix.width, point + width_, 0.0);
  return points.kernel.draw_in(point, center_.data(), scale, width_, out);
}

// Subspace iteration, from some of the rows themselves. A component depends only on earlier ones.
void Basis::resize(int n_components, int rounds, Team& team) {
  const int first = std::exchange(n_components_, n_components), count = n_components - first;
  components_.resize(n_components * width_);
  if (count <= 0) return round_components();
  float* added = &components_[first * width_];
  for (int j = 0; j < count; ++j) {
    std::copy_n(&sample_[(first + j) % n_sampled_ * width_], width_, added + j * width_);
  }
  const Buffer<float> columns = allocate<float>(width_ * count),
                      images = allocate<float>(n_sampled_ * count);
  for (int round = 0; round < rounds; ++round) {
    orthonormalize(first);
    for (int64_t k = 0; k < width_; ++k) {
      for (int j = 0; j < count; ++j) columns[k * count + j] = added[j * width_ + k];
    }
    multiply({sample_.get(), width_, 1, columns.get(), count, images.get(), count, n_sampled_,
              width_, count, true},
             team);
    multiply({images.get(), 1, count, sample_.get(), width_, added, width_, count, n_sampled_,
              width_, true},
             team);
  }
  orthonormalize(first);
  orthonormalize(first);  // what rounding left of the earlier components
  round_components();
}

void Basis::multiply(Product product, Team& team) const {
  const int64_t step = round_up(1 + product.n_rows / (2 * team.threads()), kPanel);
  team.share_ranges(product.n_rows, step, [&](int64_t begin, int64_t end) {
    Product part = product;
    part.left = static_cast<const float*>(product.left) + begin * product.row_step;
    part.out = static_cast<float*>(product.out) + begin * product.out_step;
    part.n_rows = end - begin;
    points.kernel.multiply(part);
  });
}

// By Gram and Schmidt. A component of which only rounding is left becomes zero.
void Basis::orthonormalize(int first) {
  for (int j = first; j < n_components_; ++j) {
    float* vector = &components_[j * width_];
    normalize(vector, width_, 0);
    points.kernel.orthogonalize(vector, components_.data(), j, width_);
    normalize(vector, width_, 0x1p-18);
  }
}

// Whatever the integers are, Gershgorin's theorem bounds how far they can stretch a square.
void Basis::round_components() {
  const int n = n_components_;
  const int64_t n_words = width_ / 2;
  std::vector<float> mixed = components_;
  std::fill_n(&mixed[(n - 1) * width_], width_, 0.0f);
  // The leading components are mixed, so that they are equally loud and one scale suits all. A head
  // will hold them all. A zero among them would leave the others askew.
  int n_mixed = 1 << std::ilogb(n / 3);
  for (int j = 0; j < n_mixed; ++j) {
    if (normalize(&mixed[j * width_], width_, 0)) continue;
    while (n_mixed > j) n_mixed /= 2;
  }
  mix(mixed.data(), n_mixed, width_);
  std::vector<int16_t> rows(n * width_);
  for (int j = 0; j < n; ++j) normalize(&mixed[j * width_], width_, 0);
  for (size_t i = 0; i < rows.size(); ++i)
    rows[i] = int16_t(mixed[i] * float(kBallRadius) + std::copysign(0.5f, mixed[i]));
  words_ = allocate<int32_t>(n_words * n);
  for (int64_t k = 0; k < n_words; ++k) {
    for (int j = 0; j < n; ++j) std::memcpy(&words_[k * n + j], &rows[j * width_ + 2 * k], 4);
  }
  std::vector<int32_t> products(n * n);
  points.kernel.multiply(
      {rows.data(), n_words, 1, words_.get(), n, products.data(), n, n, n_words, n, false});
  int64_t stretch = 1;
  for (int j = 0; j < n; ++j) {
    int64_t sum = 0;
    for (int i = 0; i < n; ++i) sum += std::abs(products[j * n + i]);
    stretch = std::max(stretch, sum);
  }
  image_unit = 1 / std::sqrt(double(stretch));
}

Basis::Projector::Projector(const Basis& basis)
    : basis_(basis), point_(basis.width_), drawn_(kBatch * basis.width_) {}

void Basis::Projector::project(const int64_t* numbers, int count, int32_t* images,
                               double* squares) {
  const int64_t width = basis_.width_, n = basis_.n_components_;
  for (int i = 0; i < count; ++i) {
    const auto [matrix, row] = row_of(basis_.points, numbers[std::min(i + 2, count - 1)]);
    prefetch(matrix.data + row * matrix.row_bytes, matrix.width * size_of(matrix));
    squares[i] = basis_.draw_in(numbers[i], point_.data(), &drawn_[i * width]);
  }
  basis_.points.kernel.multiply({drawn_.data(), width / 2, 1, basis_.words_.get(), n, images, n,
                                 round_up(count, kPanel), width / 2, n, false});
}

}  // namespace pairlens
