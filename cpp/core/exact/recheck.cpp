#include "core/exact/recheck.hpp"

namespace pairlens {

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

bool Recheck::is_worth_a_trial(const Shortlist& list, int count) const {
  if (list.is_tight || !count) return false;
  if (list.loose) return true;
  // An estimate from float64 rows reads so much that a dense patch is quicker by the definition.
  const bool is_dense = points_.first.element == Element::f64 &&
                        3 * count > 2 * kPanel * list.patch.n_columns && count > 8 * kPanel;
  return !is_dense && !is_hopeless(count);
}

// A lone pair by the definition costs about six estimates, and a whole patch one for each pair.
bool Recheck::is_worth_going_on(const Shortlist& left, int count) {
  if (left.loose) return 6 * left.count < 5 * kTrialPairs;
  const int whole = kTrialPairs * 3 * kPanel * left.patch.n_columns / 2;
  return count * (kTrialPairs + 6 * left.count) <= whole && 2 * left.count <= kTrialPairs;
}

void Recheck::estimate(const Shortlist& list, const uint16_t* entries, int count) {
  for (int i = 0; i < count; ++i) pairs_[i] = list.pair(entries[i]);
  points_.kernel.estimate(points_.first, points_.second, pairs_, count, sums_);
  done.estimated += count;
}

const double* Recheck::sums(const Shortlist& list) {
  const uint16_t* entries = list.entries;
  const int count = list.count;
  done.exact += count;
  bool wanted[kStripColumns] = {};
  for (int i = 0; i < count; ++i) wanted[entries[i] % kStripColumns] = true;
  // A column of 16 pairs costs as much as 5 single ones, and laying out the panel as 16.
  if (list.loose || count <= 16 + 5 * std::count(wanted, wanted + list.patch.n_columns, true)) {
    for (int i = 0; i < count; ++i) pairs_[i] = list.pair(entries[i]);
    points_.sums(pairs_, count, sums_);
    return sums_;
  }
  int32_t columns[kStripColumns];
  int places[kStripColumns], n_columns = 0;
  for (int j = 0; j < list.patch.n_columns; ++j) {
    columns[places[j] = n_columns] = list.patch.columns[j];
    n_columns += wanted[j];
  }
  panel_.sum({list.patch.rows, columns, list.patch.n_rows, n_columns});
  for (int i = 0; i < count; ++i) {
    sums_[i] = panel_.sums[places[entries[i] % kStripColumns]][entries[i] / kStripColumns];
  }
  return sums_;
}

}  // namespace pairlens
