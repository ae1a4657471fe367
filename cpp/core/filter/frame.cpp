#include "core/filter/frame.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace pairlens {
namespace {

constexpr int64_t kSampleRows = 48;
constexpr int kTrimmingRounds = 4;
constexpr int kLargestExponent = 520;
constexpr int kLargestGridExponent = 400;  // the definition then neither overflows nor underflows

// Rows spread over both matrices. They are read again on each pass, as rows can be very wide.
class Sample {
 public:
  explicit Sample(const Points& points) : points_(points), buffer_(points.first.width) {
    const int64_t all = points.first.rows + (points.within ? 0 : points.second.rows);
    const int64_t count = std::min(kSampleRows, 2 + all / 8);
    for (int64_t i = 0; i < count; ++i) {
      // Steps of the golden ratio: an even stride could fall in step with the labels.
      const double place = double(i + 1) * 0.6180339887498949;
      rows.push_back(int64_t((place - std::floor(place)) * double(all)));
    }
  }

  const std::vector<double>& read(int64_t row) {
    const bool in_first = row < points_.first.rows;
    points_.kernel.load(in_first ? points_.first : points_.second,
                        in_first ? row : row - points_.first.rows, 0, points_.first.width,
                        buffer_.data());
    return buffer_;
  }

  std::vector<int64_t> rows;

 private:
  const Points& points_;
  std::vector<double> buffer_;
};

std::vector<double> mean_of(Sample& sample, size_t width) {
  std::vector<double> mean(width);
  const double weight = 1.0 / double(sample.rows.size() + 1e-9);
  for (const int64_t row : sample.rows) {
    const double* values = sample.read(row).data();
    for (size_t k = 0; k < width; ++k) mean[k] += values[k] * weight;
  }
  return mean;
}

// Each row's summed absolute offset, which overflows and underflows later than a squared one.
std::vector<double> offsets_from(const std::vector<double>& center, Sample& sample) {
  std::vector<double> offsets;
  for (const int64_t row : sample.rows) {
    const double* values = sample.read(row).data();
    double sums[8] = {};
    size_t k = 0;
    for (; k + 8 <= center.size(); k += 8) {
      for (size_t i = 0; i < 8; ++i) sums[i] += std::abs(values[k + i] - center[k + i]);
    }
    for (; k < center.size(); ++k) sums[0] += std::abs(values[k] - center[k]);
    for (size_t i = 1; i < 8; ++i) sums[0] += sums[i];
    offsets.push_back(sums[0]);
  }
  return offsets;
}

// The mean, once far outliers have been dropped from the sample.
std::vector<double> trimmed_mean(Sample& sample, size_t width) {
  for (int round = 1;; ++round) {
    std::vector<double> mean = mean_of(sample, width);
    const std::vector<double> offsets = offsets_from(mean, sample);
    const double far = 4 * quantile(offsets, 0.5);
    std::vector<int64_t> kept;
    for (size_t i = 0; i < offsets.size(); ++i) {
      if (offsets[i] <= far) kept.push_back(sample.rows[i]);
    }
    if (round == kTrimmingRounds || kept.size() == offsets.size()) return mean;
    sample.rows = kept;
  }
}

// Moving the centre onto sampled values keeps gridded data on its grid.
std::vector<double> snapped(const std::vector<double>& mean, Sample& sample) {
  std::vector<double> center = sample.read(sample.rows[0]);
  for (const int64_t row : sample.rows) {
    const double* values = sample.read(row).data();
    for (size_t k = 0; k < mean.size(); ++k) {
      const double value = values[k], held = center[k];
      center[k] = std::abs(value - mean[k]) < std::abs(held - mean[k]) ? value : held;
    }
  }
  return center;
}

std::optional<int> find_grid(const std::vector<double>& center, Sample& sample) {
  std::optional<int> exponent;
  double scale = 0, largest = 0;
  for (const int64_t row : sample.rows) {
    const double* values = sample.read(row).data();
    for (size_t k = 0; k < center.size(); ++k) {
      const double offset = std::abs(values[k] - center[k]);
      if (offset == 0) continue;
      if (!exponent) {
        exponent = -std::ilogb(offset);
        if (std::abs(*exponent) > kLargestGridExponent - 16) return {};
        scale = std::ldexp(1.0, *exponent);
      }
      largest = std::max(largest, offset);
      for (;; scale *= 2, ++*exponent) {
        if (largest * scale > std::sqrt(kLargestGridSquare)) return {};
        if (offset * scale == double(int(offset * scale))) break;
      }
    }
  }
  return exponent.value_or(0);
}

std::optional<std::pair<double, double>> find_two_values(Sample& sample) {
  const double first = sample.read(sample.rows[0])[0];
  double second = first;
  for (const int64_t row : sample.rows) {
    for (const double value : sample.read(row)) {
      if (value == first || value == second) continue;
      if (second != first) return {};
      second = value;
    }
  }
  const double gap = std::abs(first - second), largest = std::ldexp(1.0, kLargestGridExponent);
  if (!(gap < largest && gap * largest > 1)) return {};
  return {{first, second}};
}

}  // namespace

Frame choose_frame(const Points& points) {
  Sample sample(points);
  std::vector<double> center = snapped(trimmed_mean(sample, points.first.width), sample);
  const std::vector<double> offsets = offsets_from(center, sample);
  double typical = quantile(offsets, 0.5);
  if (typical == 0) typical = *std::max_element(offsets.begin(), offsets.end());
  const int magnitude = typical == 0 ? 0 : std::ilogb(typical);
  const std::optional<int> grid = find_grid(center, sample);
  return {std::move(center), -std::clamp(magnitude, -kLargestExponent, kLargestExponent), grid,
          grid ? std::nullopt : find_two_values(sample)};
}

float scaled_limit(double sum, int exponent) {
  if (std::isinf(sum)) return INFINITY;
  return rounded_down(std::ldexp(sum, 2 * exponent));
}

}  // namespace pairlens
