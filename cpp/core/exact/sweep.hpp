// The definition's sums for a band of rows that share many of their partners. Each point is read
// from memory, widened and scaled once.
#pragma once

#include <vector>

#include "core/exact/points.hpp"
#include "core/runtime/memory.hpp"

namespace pairlens {

class Sweep {
 public:
  // How many rows make a band that stays in a core's L2 cache.
  static int64_t band_rows(const Points& points);

  explicit Sweep(const Points& points);

  // Pairs with the same first row are adjacent. The sums last until the next call.
  const double* sum(const std::vector<RowPair>& pairs);

 private:
  static constexpr int kPartners = 16;  // held at a time

  void sort_by_partner(const std::vector<RowPair>& pairs);
  void number_partners();
  void hold(const Matrix& matrix, int32_t row, int64_t slot);

  const Points& points_;
  Matrix held_;  // the partners, then the band
  Buffer<double> values_;
  std::vector<uint32_t> starts_, places_;
  std::vector<int32_t> partners_;
  std::vector<RowPair> sorted_;  // by partner, with slots of `held_` in place of rows
  std::vector<double> sorted_sums_, sums_;
};

}  // namespace pairlens
