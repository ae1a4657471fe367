#include "core/jobs/survey.hpp"

#include "core/exact/sweep.hpp"

namespace pairlens {
namespace {

constexpr int64_t kChunkColumns = 128, kStride = kChunkColumns + 8;  // 63 rows stay in the cache

// Sorts all columns at once, by Batcher's merge exchange (Knuth, 5.2.2, algorithm M).
void sort_columns(const Kernel& kernel, double* rows, int64_t n_rows, int64_t count) {
  int64_t top = 1;
  while (2 * top < n_rows) top *= 2;
  for (int64_t p = top; p; p /= 2) {
    for (int64_t q = top, r = 0, gap = p; gap; gap = q - p, q /= 2, r = p) {
      for (int64_t i = 0; i + gap < n_rows; ++i) {
        if ((i & p) == r) kernel.exchange(rows + i * kStride, rows + (i + gap) * kStride, count);
      }
    }
  }
}

std::vector<double> medians(const Points& points, int64_t step) {
  const int64_t n_rows = (points.first.rows + step - 1) / step, width = points.first.width;
  const Buffer<double> rows = allocate<double>(n_rows * kStride);
  std::vector<double> center(width);
  for (int64_t start = 0; start < width; start += kChunkColumns) {
    const int64_t count = std::min(kChunkColumns, width - start);
    for (int64_t i = 0; i < n_rows; ++i) {
      points.kernel.load(points.first, i * step, start, count, &rows[i * kStride]);
    }
    sort_columns(points.kernel, rows.get(), n_rows, count);
    std::copy_n(&rows[n_rows / 2 * kStride], count, &center[start]);
  }
  return center;
}

// The definition, for rows of any element type against one point.
double farthest_from(const std::vector<double>& center, const Kernel& kernel, const Matrix& matrix,
                     Team& team) {
  const int64_t width = matrix.width, step = rows_a_task(matrix);
  std::vector<double> largest((matrix.rows + step - 1) / step);
  team.share_ranges(matrix.rows, step, [&](int64_t begin, int64_t end) {
    const Buffer<double> values = allocate<double>((kPairsTogether + 1) * width);
    const Matrix held = {reinterpret_cast<const char*>(values.get()),
                         Element::f64,
                         kPairsTogether + 1,
                         width,
                         8 * width,
                         nullptr};
    std::copy(center.begin(), center.end(), &values[kPairsTogether * width]);
    RowPair pairs[kPairsTogether];
    double sums[kPairsTogether], most = 0;
    for (int64_t row = begin; row < end; row += kPairsTogether) {
      const int count = int(std::min<int64_t>(kPairsTogether, end - row));
      for (int p = 0; p < count; ++p) {
        kernel.load(matrix, row + p, 0, width, &values[p * width]);
        pairs[p] = {p, kPairsTogether};
      }
      kernel.sums(held, held, pairs, count, sums);
      most = std::max(most, *std::max_element(sums, sums + count));
    }
    largest[begin / step] = most;
  });
  return sqrt(*std::max_element(largest.begin(), largest.end()));
}

}  // namespace

std::array<double, 2> survey(const Input& input, int64_t step, const std::vector<RowPair>& pairs,
                             double* distances) {
  std::array<double, 2> reaches = {};
  const int64_t count = int64_t(pairs.size()), rows = input.first.rows + input.second.rows;
  const double cycles = double(count + rows) * double(30 + input.first.width) / 2;
  Team::run(input.threads, cycles, input.poll, [&](Team& team) {
    const Points points(input, team);
    if (points.first.rows <= Sweep::band_rows(points)) {
      Sweep sweep(points);
      std::copy_n(sweep.sum(pairs), count, distances);
    } else {
      team.share_ranges(count, rows_a_task(points.first), [&](int64_t begin, int64_t end) {
        points.sums(&pairs[begin], end - begin, distances + begin);
      });
    }
    for (int64_t p = 0; p < count; ++p) distances[p] = distance_of(distances[p], input.metric);
    if (input.metric == Metric::cosine) return;
    const std::vector<double> center = medians(points, step);
    reaches.fill(farthest_from(center, points.kernel, points.first, team));
    if (!input.within) reaches[1] = farthest_from(center, points.kernel, points.second, team);
  });
  return reaches;
}

}  // namespace pairlens
