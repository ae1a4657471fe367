#include "core/exact/points.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace pairlens {
namespace {

double norm_of(const Kernel& kernel, const Matrix& matrix, int64_t row) {
  double sum = 0, values[kChunk];
  for (int64_t start = 0; start < matrix.width; start += kChunk) {
    const int64_t count = std::min<int64_t>(kChunk, matrix.width - start);
    kernel.load(matrix, row, start, count, values);
    for (int64_t k = 0; k < count; ++k) sum += values[k] * values[k];
  }
  return std::sqrt(sum);
}

// The first row in [begin, end) that holds NaN or an infinity, or `end`.
int64_t first_not_finite(const Kernel& kernel, const Matrix& matrix, int64_t begin, int64_t end) {
  std::vector<RowPair> pairs(end - begin);
  for (int64_t row = begin; row < end; ++row) pairs[row - begin] = {int32_t(row), int32_t(row)};
  std::vector<double> sums(pairs.size());
  kernel.estimate(matrix, matrix, pairs.data(), int(pairs.size()), sums.data());
  // x - x is NaN for NaN and for infinity.
  return begin +
         (std::find_if(sums.begin(), sums.end(), [](double s) { return s != 0; }) - sums.begin());
}

// Likewise for a row without a direction. Fills in the norms up to it.
int64_t first_without_norm(const Kernel& kernel, const Matrix& matrix, int64_t begin, int64_t end,
                           double* norms) {
  for (int64_t row = begin; row < end; ++row) {
    norms[row] = norm_of(kernel, matrix, row);
    if (!(norms[row] > 0 && norms[row] <= DBL_MAX)) return row;
  }
  return end;
}

}  // namespace

Points::Points(const Input& input, Team& team)
    : kernel(*input.kernel),
      metric(input.metric),
      within(input.within),
      first(input.first),
      second(input.second) {
  check(0, first, team);
  if (within) {
    second = first;
  } else {
    check(1, second, team);
  }
}

void Points::check(int set, Matrix& matrix, Team& team) {
  std::vector<double>& norms = norms_[set];
  if (metric == Metric::cosine) norms.resize(matrix.rows);
  std::atomic<int64_t> first_bad{matrix.rows};
  team.share_ranges(matrix.rows, rows_a_task(matrix), [&](int64_t begin, int64_t end) {
    if (begin > first_bad) return;
    const int64_t row = norms.empty()
                            ? first_not_finite(kernel, matrix, begin, end)
                            : first_without_norm(kernel, matrix, begin, end, norms.data());
    if (row == end) return;
    for (int64_t seen = first_bad; row < seen && !first_bad.compare_exchange_weak(seen, row);) {
    }
  });
  if (first_bad < matrix.rows) throw BadRow(set, first_bad);
  if (metric == Metric::cosine) matrix.norms = norms.data();
}

double limit_of(double radius, Metric metric) {
  if (radius >= farthest(metric)) return HUGE_VAL;
  const auto adjacent = [](double positive, int step) {
    return __builtin_bit_cast(double, __builtin_bit_cast(int64_t, positive) + step);
  };
  double sum = std::min(metric == Metric::cosine ? 2 * std::abs(radius) : radius * radius, DBL_MAX);
  while (distance_of(sum, metric) > radius) sum = adjacent(sum, -1);
  for (double next; distance_of(next = adjacent(sum, 1), metric) <= radius;) {
    sum = next;
  }
  return sum;
}

void pair_distances(const Input& input, const RowPair* pairs, int64_t count, double* out) {
  const double cycles = double(count + input.first.rows) * double(30 + input.first.width);
  Team::run(input.threads, cycles, input.poll, [&](Team& team) {
    const Points points(input, team);
    team.share_ranges(count, rows_a_task(input.first), [&](int64_t begin, int64_t end) {
      points.sums(pairs + begin, end - begin, out + begin);
      for (int64_t p = begin; p < end; ++p) out[p] = distance_of(out[p], input.metric);
    });
  });
}

}  // namespace pairlens
