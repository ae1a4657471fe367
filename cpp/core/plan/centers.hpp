// The centres of cells, in a sketch. Any will do; k-means makes them rule out more pairs.
#pragma once

#include "core/filter/sketch.hpp"

namespace pairlens {

class Centers {
 public:
  // `count` is a multiple of kPanel. They are fitted to ever larger samples of these records, which
  // hold about `rows_each` for each centre in all.
  Centers(const Sketch& sketch, Range fitted, int count, int rows_each, Team& team);

  // For each listed record: its nearest centre, and its score with that.
  struct Placed {
    std::vector<int32_t> cells, scores;
  };
  Placed place(Records records, const Order& rows, Team& team) const;

  double distance(int a, int b) const;
  Records records() const { return {records_.get(), stride_}; }

  // The share of the pairs between some records that the cells do not show to lie beyond a reach.
  double share_left(Range rows, Range columns, double reach) const;

  const int count;

 private:
  int8_t* bytes_of(int center) const { return &records_[center * stride_ + kHeaderBytes]; }
  void move_to_means(const Order& rows, const Placed& placed, bool is_last);
  void set_terms();

  const Sketch& sketch_;
  const int64_t stride_;
  const Buffer<int8_t> records_;
  const Order numbers_;
};

}  // namespace pairlens
