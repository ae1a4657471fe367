// Both sets of rows, reordered and rounded, and the strips that they are cut into.
#pragma once

#include <algorithm>
#include <mutex>
#include <vector>

#include "core/exact/shortlist.hpp"
#include "core/filter/units.hpp"
#include "core/runtime/memory.hpp"

namespace pairlens {

// How the first stage holds the rows.
enum class Rounding {
  none,     // not at all, for a job that needs only their order
  int16,    // also chosen in place of float32 on a grid, where it is exact
  float32,  // twice the memory, for a band some 40 times narrower
};

// One set. Everything but `order` is padded to a multiple of kColumnStep positions.
struct PackedSet {
  Panels at(int64_t position) const {
    return {values.get() + position * words,
            &step[position],
            &square[position],
            &length[position],
            &error[position],
            &codes[position]};
  }
  Fit fit(int64_t i) const { return {step[i], square[i], length[i], error[i]}; }
  int64_t rows() const { return int64_t(order.size()); }

  Order order;
  std::vector<int32_t> codes;
  std::vector<float> step, square, length, error;
  int64_t words = 0;  // in a row: each a float32, or two int16
  Buffer<int32_t> values;
};

// The pairs between some positions of the first set and some of the second.
struct Strip {
  int64_t row, column;  // multiples of kPanel and kColumnStep
  int n_rows, n_columns;
  bool within;
  StripInput input;

  // Within one set, a row pairs only with later positions.
  int first_column(int r) const {
    if (r >= n_rows) return n_columns;
    return within ? int(std::clamp<int64_t>(row + r + 1 - column, 0, n_columns)) : 0;
  }
  bool is_whole() const { return first_column(kPanel - 1) == 0 && n_columns == input.n_columns; }
  bool is_unlabeled() const {
    const auto none = [](const int32_t* codes, int count) {
      return std::all_of(codes, codes + count, [](int32_t code) { return code < 0; });
    };
    return none(input.rows.codes, n_rows) || none(input.columns.codes, n_columns);
  }
  // Overwrites the entries that stand for no pair.
  template <class T>
  void blank(StripOf<T>& entries, std::common_type_t<T> value) const {
    if (is_whole()) return;
    for (int r = 0; r < kPanel; ++r) {
      std::fill(entries[r], entries[r] + first_column(r), value);
      std::fill(entries[r] + n_columns, entries[r] + input.n_columns, value);
    }
  }
};

// Room for the candidates of some rows.
template <int kRows, int kEach>
class CandidateLists {
 public:
  CandidateLists() {
    for (int r = 0; r < kRows; ++r) of[r] = {low_[r], high_[r], other_[r], 0};
  }
  CandidateLists(const CandidateLists&) = delete;

  Candidates of[kRows];

 private:
  static constexpr int kRoom = kEach + Candidates::kOverrun;
  alignas(64) float low_[kRows][kRoom], high_[kRows][kRoom];
  alignas(64) int32_t other_[kRows][kRoom];
};

class Packed {
 public:
  // Within one set, `second_order` is ignored. With only some leading columns, the squares can
  // show that a pair is far, and nothing else.
  Packed(const Input& input, const Points& points, Order first_order, Order second_order,
         Rounding rounding, int64_t columns, Team& team);

  const PackedSet& first() const { return sets_[0]; }
  const PackedSet& second() const { return sets_[points.within ? 0 : 1]; }

  Patch patch_of(const Strip& strip) const {
    return {&first().order[strip.row], &second().order[strip.column], strip.n_rows,
            strip.n_columns};
  }

  // Calls `visit` on strips that cover rows × columns, so that a block of columns stays in
  // cache while the rows pass it. No strip crosses a multiple of kStripColumns.
  template <class Visit>
  void for_strips(Range rows, Range columns, const Team& team, const Visit& visit) const {
    int64_t column = std::max(columns.begin, points.within ? rows.begin : 0);
    for (int64_t end; column < columns.end && !team.stopped(); column = end) {
      end = std::min(columns.end, round_up(column + 1, block_columns));
      const int64_t last_row = std::min(rows.end, points.within ? end - 1 : rows.end);
      for (int64_t row = rows.begin; row < last_row && !team.stopped(); row += kPanel) {
        const int64_t from = points.within ? std::max(column, row - row % kColumnStep) : column;
        const int n_rows = int(std::min<int64_t>(kPanel, rows.end - row)),
                  n_columns = int(end - from);
        const StripInput input = {first().at(row), second().at(from),
                                  int(round_up(n_columns, kColumnStep)), width,
                                  rounding == Rounding::float32};
        visit(Strip{row, from, n_rows, n_columns, points.within, input});
      }
    }
  }

  bool has_every_square() const { return width == points.first.width; }

  const Points& points;
  Rounding rounding;
  const int64_t width;  // the columns that are packed
  Units units;
  Slack slack = {0, 0};
  int block_columns;

 private:
  Fit round_row(const Frame& frame, double* row, void* out) const;
  bool pack(const Frame& frame, const Matrix& matrix, PackedSet& set, Team& team) const;

  PackedSet sets_[2];
  double scale_;  // 2^exponent
};

// Guards what is kept for each position, while a strip writes to that of its rows and columns.
class StripLocks {
 public:
  template <class Write>
  void holding(const Strip& strip, Write write) {
    std::mutex &rows = lock_at(strip.row), &columns = lock_at(strip.column);
    if (!strip.within || &rows == &columns) {
      const std::scoped_lock lock(rows);
      write();
    } else {
      const std::scoped_lock lock(rows, columns);
      write();
    }
  }

 private:
  static constexpr int kLocks = 127;
  struct alignas(64) Lock {
    std::mutex mutex;
  };
  std::mutex& lock_at(int64_t position) { return locks_[position / kStripColumns % kLocks].mutex; }

  Lock locks_[kLocks];
};

}  // namespace pairlens
