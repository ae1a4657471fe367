#include "core/exact/recheck.hpp"

#include <cmath>
#include <cstring>

namespace pairlens {
namespace {

constexpr int kTrialPairs = 32;

}  // namespace

// band.md, "The second stage", derives these constants.
EstimateBand::EstimateBand(const Points& points) : points_(points) {
  const bool doubles = points.first.element == Element::f64;
  const double unit = doubles ? 0x1p-53 : 0x1p-24, width = double(points.first.width);
  const double partial_sums = 4.0 * points.kernel.vector_bytes / (doubles ? 8 : 4);
  relative_ = 1.25 * ((width / partial_sums + 16) * unit + (width + 32) * 0x1p-53);
  shift_ = points.metric == Metric::cosine ? 8 * unit : 0;
  absolute_ = doubles ? 0x1p-1020 : 0x1p-120;
  norm_range_ = doubles ? 0x1p480 : 0x1p100;
}

Rechecker::Rechecker(const Packed& packed, const Limits<double>& limits)
    : packed_(packed), limits_(limits), band_(packed.points), summer_(packed) {}

void Rechecker::settle(const Strip& strip, uint16_t* entries, int count, StripOf<uint16_t>& bins) {
  int left = count;
  // An estimate from float64 rows reads so much that a dense strip is quicker by the definition.
  const bool is_dense = packed_.points.first.element == Element::f64 &&
                        3 * count > 2 * kPanel * strip.n_columns && count > 8 * kPanel;
  if (!is_dense && !is_hopeless(count)) {
    const int trial = count > 4 * kTrialPairs ? kTrialPairs : count;
    left = estimate(strip, entries, trial, entries, bins);
    // A lone pair by the definition costs about six estimates, and the whole strip one for each
    // pair.
    const bool skip =
        count * (trial + 6 * left) > trial * 3 * kPanel * strip.n_columns / 2 || 2 * left > trial;
    if (skip) {
      std::memmove(entries + left, entries + trial, (count - trial) * sizeof *entries);
      left += count - trial;
    } else {
      left += estimate(strip, entries + trial, count - trial, entries + left, bins);
    }
  }
  streak_ = 2 * left > kStripPairs ? (streak_ + 1) % kRetryEvery : 0;
  if (!left) return;

  summer_.sum(strip, entries, left, sums_);
  find_bins(left);
  for (int i = 0; i < left; ++i) at(bins, entries[i]) = found_[i];
  done.exact += left;
}

void Rechecker::find_bins(int count) {
  std::fill_n(found_, count, 0);
  limits_.search(sums_, count, limits_.size(), found_);
}

int Rechecker::estimate(const Strip& strip, const uint16_t* entries, int count, uint16_t* left,
                        StripOf<uint16_t>& bins) {
  const Points& points = packed_.points;
  for (int i = 0; i < count; ++i) pairs_[i] = packed_.rows_of(strip, entries[i]);
  points.kernel.estimate(points.first, points.second, pairs_, count, sums_);
  find_bins(count);
  done.estimated += count;

  int n_left = 0;
  for (int i = 0; i < count; ++i) {
    const double sum = sums_[i], half = band_.half_width(sum, pairs_[i]);
    const uint16_t entry = entries[i];
    at(bins, entry) = found_[i];
    left[n_left] = entry;
    n_left += !limits_.holds(found_[i], sum, half);
  }
  return n_left;
}

}  // namespace pairlens
