// The bins of pairs that the int16 filter could not settle, from the caller's own rows.
#pragma once

#include <vector>

#include "core/exact/limits.hpp"
#include "core/exact/strip_summer.hpp"

namespace pairlens {

// How many pairs went on to each stage.
struct Rechecks {
  int64_t estimated = 0, exact = 0;
};

// How far a sum from Kernel::estimate can lie from the definition's.
class EstimateBand {
 public:
  explicit EstimateBand(const Points& points);

  double half_width(double sum, RowPair pair) const {
    const double half = relative_ * sum + absolute_;
    if (!shift_) return half;
    const auto in_range = [&](double norm) { return norm < norm_range_ && norm * norm_range_ > 1; };
    const bool holds =
        in_range(points_.first.norms[pair.first]) && in_range(points_.second.norms[pair.second]);
    return holds ? half + shift_ * (2 * sqrt(sum) + shift_) : HUGE_VAL;
  }

 private:
  const Points& points_;
  double relative_, shift_, absolute_;
  double norm_range_;  // for unit rows, given norms within this factor of 1
};

class Rechecker {
 public:
  Rechecker(const Packed& packed, const Limits<double>& limits);

  // Writes the bin of each listed entry, as Kernel::collect numbers them. Clobbers the list.
  void settle(const Strip& strip, uint16_t* entries, int count, StripOf<uint16_t>& bins);

  // Whether a strip with this many open pairs is best summed whole, as the last ones were.
  bool is_hopeless(int count) const { return 2 * count > kStripPairs && streak_; }

  Rechecks done;

 private:
  static constexpr int kRetryEvery = 8;

  void find_bins(int count);
  // Settles what a reordered sum can. Returns how many entries are left, moved to `left`.
  int estimate(const Strip&, const uint16_t* entries, int count, uint16_t* left,
               StripOf<uint16_t>& bins);

  const Packed& packed_;
  const Limits<double>& limits_;
  const EstimateBand band_;
  int streak_ = 0;  // strips in a row that were summed whole, modulo kRetryEvery
  uint16_t found_[kStripPairs];
  RowPair pairs_[kStripPairs];
  double sums_[kStripPairs];
  StripSummer summer_;
};

}  // namespace pairlens
