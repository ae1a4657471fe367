#include "core/plan/blocks.hpp"

namespace pairlens {

Blocks::Blocks(const Points& points, int threads)
    : n_rows_(points.first.rows), n_columns_(points.second.rows) {
  // The larger a task, the more rechecks find their rows in the L3 cache.
  height_ = 1024;
  breadth_ = 4096;
  const auto count = [&] {
    down_ = (n_rows_ + height_ - 1) / height_;
    across_ = (n_columns_ + breadth_ - 1) / breadth_;
    return down_ * across_;
  };
  // Enough tasks that the threads finish together.
  const auto wanted = [&] { return (height_ * breadth_ > 1 << 20 ? 256 : 48) * (threads - 1); };
  while (count() < wanted() && breadth_ > kColumnStep) {
    (breadth_ > height_ ? breadth_ : height_) /= 2;
  }
}

Range Blocks::rows(int64_t task) const {
  const int64_t begin = task % down_ * height_;
  return {begin, std::min(n_rows_, begin + height_)};
}

Range Blocks::columns(int64_t task) const {
  // Along diagonals, so that tasks that run together seldom share rows or columns.
  const int64_t begin = (task / down_ + task % down_) % across_ * breadth_;
  return {begin, std::min(n_columns_, begin + breadth_)};
}

}  // namespace pairlens
