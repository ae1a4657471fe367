#include "core/plan/seeds.hpp"

#include <cstring>

#include "core/filter/frame.hpp"

namespace pairlens {

Seeder::Seeder(const Cells& cells, const Sketch& sketch, int n_seeds, bool within)
    : cells_(cells),
      sketch_(sketch),
      n_seeds_(n_seeds + within),
      n_strips_(std::min(kSeedStrips, 3 + n_seeds / 16)),
      within_(within) {
  for (int strip = 0; strip < n_strips_; ++strip)
    panels_.push_back(allocate_panels(sketch.shape.whole));
}

void Seeder::take_columns(Cells::Piece piece) {
  const size_t wanted = n_strips_ * kStripColumns;
  columns_.clear();
  for (const Cells::Piece other : cells_.nearest_to(piece, 8 * n_strips_)) {
    for (int i = 0; i < other.size && columns_.size() < wanted; ++i)
      columns_.push_back(other.begin + i);
  }
  for (size_t left = 0; left < columns_.size(); left += kStripColumns) {
    const int count = int(std::min<size_t>(kStripColumns, columns_.size() - left));
    sketch_.kernel.transpose(sketch_.second(), &columns_[left], count, sketch_.shape.whole,
                             panels_[left / kStripColumns].get());
  }
}

// Of the strips, each row keeps only the least in each column. Two seeds seldom share one.
void Seeder::seed(Cells::Piece piece, const TakeSeeds& take) {
  take_columns(piece);
  for (int top = 0; top < piece.size; top += kPanel) {
    const int n_rows = std::min(kPanel, piece.size - top);
    int32_t rows[kPanel];
    for (int r = 0; r < kPanel; ++r) rows[r] = piece.begin + top + std::min(r, n_rows - 1);
    for (auto& least : least_) std::fill_n(least, kStripColumns, kNoSeed);
    for (size_t left = 0; left < columns_.size(); left += kStripColumns) {
      const int strip = int(left / kStripColumns),
                count = int(std::min<size_t>(kStripColumns, columns_.size() - left));
      const ByteStrip wholes = {sketch_.first(),      rows,  n_rows,
                                panels_[strip].get(), count, sketch_.shape.whole};
      sketch_.kernel.scores(wholes, scores_);
      sketch_.kernel.keep_least(wholes, scores_, strip, least_);
    }
    for (int r = 0; r < n_rows; ++r) pass_on(rows[r], least_[r], take);
  }
}

void Seeder::pass_on(int32_t position, int32_t* least, const TakeSeeds& take) const {
  const int n_columns = int(std::min<size_t>(kStripColumns, columns_.size()));
  float ordered[kStripColumns + kBoundOverrun];  // such integers order as their bits do as floats
  std::memcpy(ordered, least, n_columns * sizeof *least);
  const int wanted = std::min(n_seeds_, n_columns);
  const int32_t most =
      bits_of(sketch_.kernel.bound_on_least(ordered, n_columns, wanted, wanted + 1));
  int32_t others[kStripColumns];
  int listed = 0, count = 0;
  for (int j = 0; j < n_columns; ++j) others[listed] = j, listed += least[j] <= most;
  for (int i = 0; i < std::min(listed, wanted + 1); ++i) {
    const int32_t other = columns_[least[others[i]] % kSeedStrips * kStripColumns + others[i]];
    others[count] = sketch_.row_at(1, other);
    count += !within_ || other != position;
  }
  take(sketch_.row_at(0, position), others, count);
}

}  // namespace pairlens
