// The first stage of binning.
#pragma once

#include <vector>

#include "core/exact/limits.hpp"
#include "core/filter/packed.hpp"

namespace pairlens {

// A table from a kernel's squared distance to its bin. It allows for the band of all but a few
// rows, so that one outlier does not widen the band of every pair.
class BinTable {
 public:
  BinTable(const Packed& packed, const Limits<double>& limits);
  BinTable(const BinTable&) = delete;

  int64_t n_cells() const { return int64_t(cells_.size()); }
  uint16_t cell_or_end(int64_t cell) const {
    return cells_[std::clamp<int64_t>(cell, 0, n_cells() - 1)];
  }
  uint16_t bin_of(float square) const {
    return cells_[(std::clamp(bits_of(square), table.low, table.high) - table.low) >> table.shift];
  }
  bool has_exceptions(const Strip& strip) const;
  // Calls visit(r, j), at least once, for each pair that the table does not allow for.
  template <class Visit>
  void for_exceptions(const Strip& strip, Visit visit) const {
    for (uint32_t rows = first_exceptions[strip.row / kPanel]; rows; rows &= rows - 1) {
      for (int j = 0; j < strip.n_columns; ++j) visit(__builtin_ctz(rows), j);
    }
    for (int j = 0; j < strip.n_columns; j += kPanel) {
      uint32_t columns = second_exceptions[(strip.column + j) / kPanel];
      for (; columns; columns &= columns - 1) {
        for (int r = 0; r < kPanel; ++r) visit(r, j + __builtin_ctz(columns));
      }
    }
  }

  const Limits<float> scaled_limits;  // in the frame's units
  Table table;
  int window = 0;  // the most by which a square's own bin exceeds what the table says
  // For each panel of each set, a bit for each row that the table does not allow for.
  std::vector<uint16_t> first_exceptions, second_exceptions;

 private:
  std::vector<uint16_t> cells_;
};

}  // namespace pairlens
