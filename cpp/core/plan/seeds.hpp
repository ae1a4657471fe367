// Rows that are likely to be among each row's nearest: those of its own cell, and of the next few,
// that lie nearest in the sketch. They give a search its first reach, and no result rests on them.
#pragma once

#include "core/plan/cells.hpp"

namespace pairlens {

// Called with distinct rows of the second set; within one set, never with the row itself.
using TakeSeeds = std::function<void(int32_t row, const int32_t* others, int count)>;

// One thread's part.
class Seeder {
 public:
  static constexpr int kMostSeeds = kStripColumns / 2;

  // Finds about `n_seeds` for each row.
  Seeder(const Cells& cells, const Sketch& sketch, int n_seeds, bool within);

  void seed(Cells::Piece piece, const TakeSeeds& take);

 private:
  void take_columns(Cells::Piece piece);
  void pass_on(int32_t position, int32_t* least, const TakeSeeds& take) const;

  const Cells& cells_;
  const Sketch& sketch_;
  const int n_seeds_, n_strips_;
  const bool within_;
  Order columns_;
  std::vector<Buffer<int32_t>> panels_;
  alignas(64) StripOf<int32_t> scores_, least_;
};

}  // namespace pairlens
