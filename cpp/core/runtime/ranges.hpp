// Runs of positions, and the orders that put a row at each position.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace pairlens {

inline int64_t round_up(int64_t value, int64_t step) { return (value + step - 1) / step * step; }

struct Range {
  int64_t begin, end;
  int64_t size() const { return end - begin; }
};

// Within one set, a row pairs only with later positions.
inline int64_t pairs_between(Range rows, Range columns, bool within) {
  if (!within) return rows.size() * columns.size();
  // Pairs i < j with i in `rows` and j below `end`.
  const auto before = [&](int64_t end) {
    const int64_t from_first = std::max<int64_t>(0, end - rows.begin);
    const int64_t from_last = std::max<int64_t>(0, end - rows.end);
    return (from_first * (from_first - 1) - from_last * (from_last - 1)) / 2;
  };
  return before(columns.end) - before(columns.begin);
}

// order[position] is the caller's row.
using Order = std::vector<int32_t>;

inline Order natural_order(int64_t rows) {
  Order order(rows);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

inline Order shuffled_order(int64_t rows) {
  Order order = natural_order(rows);
  std::shuffle(order.begin(), order.end(), std::mt19937_64());
  return order;
}

// By a key from -1 up, such as a label. Rows with one key keep their order.
inline Order order_by(const int32_t* keys, int64_t rows) {
  std::vector<int64_t> starts(*std::max_element(keys, keys + rows) + 3);
  for (int64_t row = 0; row < rows; ++row) ++starts[keys[row] + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Order order(rows);
  for (int64_t row = 0; row < rows; ++row) order[starts[keys[row] + 1]++] = int32_t(row);
  return order;
}

// The i-th of some rows that are spread over a set, by steps of the golden ratio.
inline int32_t sampled(int64_t i, int64_t rows) {
  return int32_t(uint32_t(uint64_t(i + 1) * 2654435769u) * rows >> 32);
}

inline double quantile(std::vector<double> values, double share) {
  const auto at = values.begin() + int64_t(share * double(values.size()));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

}  // namespace pairlens
