// All pairs, cut into tasks.
#pragma once

#include "core/exact/points.hpp"

namespace pairlens {

class Blocks {
 public:
  Blocks(const Points& points, int threads);
  int64_t count() const { return across_ * down_; }
  Range rows(int64_t task) const;
  Range columns(int64_t task) const;

 private:
  int64_t n_rows_, n_columns_, height_, breadth_, down_, across_;
};

}  // namespace pairlens
