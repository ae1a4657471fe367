// The points of the definition, and the distances between them.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "core/runtime/memory.hpp"
#include "core/runtime/ranges.hpp"
#include "core/runtime/team.hpp"
#include "kernels/kernel.hpp"

namespace pairlens {

enum class Metric { euclidean, cosine };

// What every job starts from. Two matrices have one width and one element type.
struct Input {
  Matrix first, second;
  const int32_t *first_codes, *second_codes;  // a class from 0, or -1 for no label
  bool within;                                // unordered pairs of `first`; `second` repeats it
  Metric metric;
  const Kernel* kernel;
  int threads;
  Team::Poll poll;

  double pairs() const { return double(first.rows) * double(second.rows) / (within ? 2 : 1); }
  // A rough cost, to decide how many threads are worth starting.
  double cycles() const {
    const double width = double(first.width);
    return pairs() * (3 + width / 20) + double(first.rows + second.rows) * (50 + 2 * width);
  }
};

// A row holds NaN or an infinity, or has no direction under the cosine metric.
struct BadRow : std::runtime_error {
  BadRow(int set, int64_t row) : std::runtime_error("bad row"), set(set), row(row) {}
  int set;
  int64_t row;
};

// The two matrices, with their norms under the cosine metric. A row may be read once it is checked.
class Points {
 public:
  explicit Points(const Input& input);
  Points(const Input& input, Team& team) : Points(input) { check(team); }
  Points(const Points&) = delete;

  // Each throws for the first bad row. A set that has been checked whole is not read again.
  void check(Team& team) { check(0, team), check(1, team); }
  void check(int set, Team& team);
  void check(int set, Range rows);

  const Matrix& set(int index) const { return index ? second : first; }
  int larger_set() const { return second.rows >= first.rows; }
  int64_t rows() const { return first.rows + (within ? 0 : second.rows); }
  int64_t pairs() const { return pairs_between({0, first.rows}, {0, second.rows}, within); }

  // Each pair's sum of squared differences, by the definition.
  void sums(const RowPair* pairs, int64_t count, double* out) const {
    kernel.sums(first, second, pairs, count, out);
  }

  const Kernel& kernel;
  const Metric metric;
  const bool within;
  Matrix first, second;

 private:
  int64_t first_bad(int set, Range rows);

  Buffer<double> norms_[2];
  std::vector<char> origin_;  // a row of zeros
  bool is_checked_[2] = {};
};

// One coordinate of a point.
inline double value_at(const Matrix& matrix, int64_t row, int64_t column) {
  const void* start = matrix.data + row * matrix.row_bytes;
  const double value = matrix.element == Element::f64 ? static_cast<const double*>(start)[column]
                       : matrix.element == Element::f32
                           ? static_cast<const float*>(start)[column]
                           : half_to_float(static_cast<const uint16_t*>(start)[column]);
  return matrix.norms ? value / matrix.norms[row] : value;
}

// Narrow rows in a tree's order miss the cache one by one, unless fetched this many rows early.
constexpr int64_t kPrefetchAhead = 24;

inline void prefetch_row(const Matrix& matrix, int64_t row, int64_t column = 0) {
  __builtin_prefetch(matrix.data + row * matrix.row_bytes + column * size_of(matrix));
}

// Rounding could put opposite rows a little farther apart.
constexpr double kLargestCosine = 2;

inline double distance_of(double sum, Metric metric) {
  return metric == Metric::cosine ? std::min(0.5 * sum, kLargestCosine) : sqrt(sum);
}

// Sums that overflow, or are clamped, all tie at this distance, however far apart they are.
inline double farthest(Metric metric) {
  return metric == Metric::cosine ? kLargestCosine : HUGE_VAL;
}

// The largest sum whose distance is within `radius`.
double limit_of(double radius, Metric metric);

// Rows of a matrix that make one task of a pass over it.
inline int64_t rows_a_task(const Matrix& matrix) {
  return kColumnStep * (1 + 2048 / (matrix.width + 16));
}

// The distance of each listed pair.
void pair_distances(const Input& input, const RowPair* pairs, int64_t count, double* out);

}  // namespace pairlens
