// Each row as a few bytes, in which no distance is longer than it is, but for a known rounding.
// band.md, "Sketches".
#pragma once

#include "core/filter/basis.hpp"

namespace pairlens {

// Some rows under a basis, before they are rounded.
struct Images {
  Images(const Basis& basis, const std::vector<int64_t>& numbers, Team& team);

  int64_t count() const { return int64_t(squares.size()); }
  const int32_t* of(int64_t i) const { return &values[i * basis.n_components()]; }
  double usual_square() const;  // of an image, in the ball's units
  // The scale, and the usual lengths of the rest, that suit these rows.
  SketchShape shape_for(int head) const;

  const Basis& basis;
  Buffer<int32_t> values;
  std::vector<double> squares;
};

class Sketch {
 public:
  // Of both sets.
  Sketch(const Basis& basis, const SketchShape& shape, Team& team);
  // Of a sample, in which the second set follows `n_first` rows of the first.
  Sketch(const Images& images, int64_t n_first, const SketchShape& shape);

  // The second set's records follow the first's, unless there is only one set.
  Records first() const { return {records_.get(), stride_}; }
  Records second() const { return {records_.get() + second_start_ * stride_, stride_}; }

  // Moves the records of a set, so that those which are read together lie together.
  void reorder(int set, Order order, Team& team);
  // The row of a record.
  int32_t row_at(int set, int32_t position) const {
    const Order& order = orders_[set && second_start_];
    return order.empty() ? position : order[position];
  }

  // The farthest that a pair with this sum can lie apart in the sketch, before rounding.
  double reach_of(double sum) const { return std::sqrt(sum + underflow_) * unit_; }
  // Two rows' rounding can add this much.
  double head_slack() const { return head_slack_; }
  double whole_slack() const { return whole_slack_; }

  const Kernel& kernel;
  const SketchShape shape;
  const int64_t n_records;

 private:
  Sketch(const Basis& basis, const SketchShape& shape, int64_t n_records, int64_t second_start);
  SketchErrors round(const int32_t* images, const double* squares, Range records);
  void allow_for(SketchErrors errors);

  const int64_t stride_, second_start_;
  const double unit_, underflow_, ball_error_;
  double head_slack_ = 0, whole_slack_ = 0;
  Buffer<int8_t> records_;
  Order orders_[2];
};

// Room for the columns that Kernel::transpose lays out.
inline Buffer<int32_t> allocate_panels(int bytes) {
  return allocate<int32_t>(kStripColumns * (kHeaderWords + round_up(bytes, 16) / 4));
}

}  // namespace pairlens
