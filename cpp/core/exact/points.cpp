#include "core/exact/points.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

namespace pairlens {

Points::Points(const Input& input)
    : kernel(*input.kernel),
      metric(input.metric),
      within(input.within),
      first(input.first),
      second(input.second) {
  if (metric == Metric::cosine) {
    origin_.resize(first.width * size_of(first));
    first.norms = (norms_[0] = allocate<double>(1 + first.rows)).get();
    if (!within) second.norms = (norms_[1] = allocate<double>(1 + second.rows)).get();
  }
  if (within) second = first;
}

// The first row that holds NaN or an infinity, or has no direction; or the end. Fills in the norms.
int64_t Points::first_bad(int index, Range rows) {
  constexpr int kTogether = 256;
  Matrix plain = set(index), origin = plain;
  plain.norms = origin.norms = nullptr;
  origin.data = origin_.data(), origin.row_bytes = 0;
  RowPair pairs[kTogether];
  double sums[kTogether];
  for (int64_t begin = rows.begin; begin < rows.end; begin += kTogether) {
    const int count = int(std::min<int64_t>(kTogether, rows.end - begin));
    for (int i = 0; i < count; ++i) pairs[i] = {int32_t(begin + i), int32_t(begin + i)};
    if (metric == Metric::cosine) {
      kernel.sums(plain, origin, pairs, count, sums);
      for (int i = 0; i < count; ++i) {
        const double norm = norms_[index][begin + i] = std::sqrt(sums[i]);
        if (!(norm > 0 && norm <= DBL_MAX)) return begin + i;
      }
    } else {
      kernel.estimate(plain, plain, pairs, count, sums);  // x - x is NaN for NaN and for infinity
      const double* bad = std::find_if(sums, sums + count, [](double sum) { return sum != 0; });
      if (bad < sums + count) return begin + (bad - sums);
    }
  }
  return rows.end;
}

void Points::check(int index, Team& team) {
  if (within) index = 0;
  if (std::exchange(is_checked_[index], true)) return;
  const Matrix& matrix = set(index);
  std::atomic<int64_t> lowest{matrix.rows};
  team.share_ranges(matrix.rows, rows_a_task(matrix), [&](int64_t begin, int64_t end) {
    if (begin > lowest) return;
    const int64_t row = first_bad(index, {begin, end});
    if (row == end) return;
    for (int64_t seen = lowest; row < seen && !lowest.compare_exchange_weak(seen, row);) {
    }
  });
  if (lowest < matrix.rows) throw BadRow(index, lowest);
}

void Points::check(int index, Range rows) {
  if (is_checked_[index] || first_bad(index, rows) == rows.end) return;
  // Another thread may be about to find an earlier one, and is writing norms.
  Points again({set(index), set(index), nullptr, nullptr, true, metric, &kernel, 1, {}});
  throw BadRow(index, again.first_bad(0, {0, rows.end}));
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
