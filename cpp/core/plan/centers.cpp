#include "core/plan/centers.hpp"

#include <cmath>

namespace pairlens {
namespace {

const int8_t* bytes_at(Records records, int64_t row) {
  return records.data + row * records.stride + kHeaderBytes;
}

}  // namespace

Centers::Centers(const Sketch& sketch, Range fitted, int count, int rows_each, Team& team)
    : count(count),
      sketch_(sketch),
      stride_(sketch.first().stride),
      records_(allocate<int8_t>(count * stride_)),
      numbers_(natural_order(count)) {
  const auto drawn = [&](int64_t i) { return int32_t(fitted.begin + sampled(i, fitted.size())); };
  for (int c = 0; c < count; ++c) {
    std::copy_n(bytes_at(sketch.first(), drawn(c)) - kHeaderBytes, stride_, &records_[c * stride_]);
  }
  set_terms();
  // Early rounds need only be rough. Each has other rows, so that the centres suit all rows.
  const int rounds = 1 + int(std::sqrt(rows_each / 4));
  for (int64_t round = 1, next = count; round <= rounds; ++round) {
    Order rows(std::min(fitted.size(), 2 * round * count * rows_each / (rounds * (rounds + 1))));
    for (int32_t& row : rows) row = drawn(next++);
    move_to_means(rows, place(sketch.first(), rows, team), round == rounds);
    set_terms();
  }
}

void Centers::set_terms() {
  for (int c = 0; c < count; ++c)
    sketch_.kernel.set_whole_terms(&records_[c * stride_], sketch_.shape.whole);
}

void Centers::move_to_means(const Order& rows, const Placed& placed, bool is_last) {
  const int whole = sketch_.shape.whole;
  std::vector<int32_t> sums(count * whole), sizes(count);
  for (size_t i = 0; i < rows.size(); ++i) {
    prefetch(bytes_at(sketch_.first(), rows[std::min(i + 16, rows.size() - 1)]) - kHeaderBytes,
             stride_);
    const int8_t* bytes = bytes_at(sketch_.first(), rows[i]);
    int32_t* __restrict sum = &sums[placed.cells[i] * whole];
    for (int k = 0; k < whole; ++k) sum[k] += bytes[k];
    ++sizes[placed.cells[i]];
  }
  for (int c = 0; c < count; ++c) {
    if (!sizes[c]) continue;
    const float weight = 1 / float(sizes[c]);
    const int32_t* sum = &sums[c * whole];
    int8_t* __restrict mean = bytes_of(c);
    for (int k = 0; k < whole; ++k) mean[k] = int8_t(int(float(sum[k]) * weight + 128.5f) - 128);
  }
  // A centre with few rows is better spent on splitting another cell, most likely a large one.
  for (int c = 0; c < count && !is_last; ++c) {
    if (4 * int64_t(sizes[c]) * count >= int64_t(rows.size())) continue;
    const int32_t i = sampled(c, int64_t(rows.size()));
    const int8_t *row = bytes_at(sketch_.first(), rows[i]), *other = bytes_of(placed.cells[i]);
    for (int k = 0; k < whole; ++k) bytes_of(c)[k] = int8_t(other[k] + (row[k] - other[k]) / 4);
  }
}

Centers::Placed Centers::place(Records records, const Order& rows, Team& team) const {
  const Kernel& kernel = sketch_.kernel;
  const int64_t n = int64_t(rows.size()), padded = round_up(n, kPanel);
  const int whole = sketch_.shape.whole;
  Placed placed = {std::vector<int32_t>(padded), std::vector<int32_t>(padded, INT32_MAX)};
  team.share((n + kStripColumns - 1) / kStripColumns, [&](Tasks& tasks) {
    const Buffer<int32_t> panels = allocate_panels(whole);
    alignas(64) StripOf<int32_t> scores;
    for (int64_t task; tasks.take(task);) {
      const int64_t left = task * kStripColumns;
      const int n_columns = int(std::min<int64_t>(kStripColumns, n - left));
      kernel.transpose(records, &rows[left], n_columns, whole, panels.get());
      for (int top = 0; top < count; top += kPanel) {
        kernel.scores({this->records(), &numbers_[top], kPanel, panels.get(), n_columns, whole},
                      scores);
        kernel.closest(scores, n_columns, top, &placed.scores[left], &placed.cells[left]);
      }
    }
  });
  return placed;
}

double Centers::share_left(Range rows, Range columns, double reach) const {
  const int whole = sketch_.shape.whole, n_rows = int(rows.size()),
            n = n_rows + int(columns.size());
  Order tried(n);
  for (int j = 0; j < n; ++j)
    tried[j] = int32_t(j < n_rows ? rows.begin + j : columns.begin + j - n_rows);
  const Buffer<int32_t> panels = allocate_panels(whole);
  const Buffer<StripOf<int32_t>> scores = allocate<StripOf<int32_t>>(count / kPanel);
  std::vector<int32_t> cells(kStripColumns), own(kStripColumns, INT32_MAX);
  sketch_.kernel.transpose(sketch_.first(), tried.data(), n, whole, panels.get());
  for (int top = 0; top < count; top += kPanel) {
    sketch_.kernel.scores({records(), &numbers_[top], kPanel, panels.get(), n, whole},
                          scores[top / kPanel]);
    sketch_.kernel.closest(scores[top / kPanel], n, top, own.data(), cells.data());
  }
  const auto margin = [&](int j, int other) {
    return scores[other / kPanel][other % kPanel][j] - own[j];
  };
  int left = 1;
  for (int i = 0; i < n_rows; ++i) {
    for (int j = n_rows; j < n; ++j)
      left += margin(i, cells[j]) + margin(j, cells[i]) <= reach * distance(cells[i], cells[j]);
  }
  return left / (1.0 + n_rows * (n - n_rows));
}

double Centers::distance(int a, int b) const {
  const int8_t *mine = bytes_of(a), *theirs = bytes_of(b);
  int32_t square = 0;
  for (int k = 0; k < sketch_.shape.whole; ++k) {
    const int16_t gap = int16_t(mine[k] - theirs[k]);
    square += gap * gap;
  }
  return std::sqrt(double(square));
}

}  // namespace pairlens
