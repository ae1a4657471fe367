#include "core/exact/sweep.hpp"

#include <numeric>
#include <utility>

namespace pairlens {
namespace {

constexpr int64_t kBandBytes = 384 << 10;
constexpr int64_t kFewestRows = 8;  // in a band that is worth holding

// An odd number of cache lines, so that the rows fall into different sets.
int64_t held_bytes(int64_t width) { return ((width + 7) / 8 | 1) * 64; }

}  // namespace

int64_t Sweep::band_rows(const Points& points) {
  return std::max<int64_t>(1, kBandBytes / held_bytes(points.first.width));
}

Sweep::Sweep(const Points& points) : points_(points), held_() {
  if (band_rows(points) < kFewestRows) return;
  const int64_t width = points.first.width;
  const int64_t rows = kPartners + std::min(band_rows(points), points.first.rows);
  values_ = allocate<double>(rows * held_bytes(width) / 8);
  held_ = {reinterpret_cast<const char*>(values_.get()),
           Element::f64,
           rows,
           width,
           held_bytes(width),
           nullptr};
}

void Sweep::hold(const Matrix& matrix, int32_t row, int64_t slot) {
  points_.kernel.load(matrix, row, 0, held_.width, &values_[slot * held_.row_bytes / 8]);
}

// Among many more rows than pairs, few are shared, and a rough order will do.
void Sweep::sort_by_partner(const std::vector<RowPair>& pairs) {
  const int64_t count = int64_t(pairs.size());
  int shift = 0;
  while (points_.second.rows >> shift > 4 * count) ++shift;
  starts_.assign((points_.second.rows >> shift) + 2, 0);
  for (const RowPair pair : pairs) ++starts_[(pair.second >> shift) + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  places_.resize(count), sorted_.resize(count), sorted_sums_.resize(count);
  int32_t slot = kPartners - 1;
  for (int64_t i = 0; i < count; ++i) {
    if (!i || pairs[i].first != pairs[i - 1].first) hold(points_.first, pairs[i].first, ++slot);
    sorted_[places_[i] = starts_[pairs[i].second >> shift]++] = {slot, pairs[i].second};
  }
}

// Lists the partners with their first pairs, and gives each pair its partner's slot.
void Sweep::number_partners() {
  const size_t count = sorted_.size();
  partners_.resize(count + 1), starts_.resize(count + 1);
  size_t listed = 0;
  int32_t last = -1;
  for (size_t i = 0; i < count; ++i) {
    partners_[listed] = sorted_[i].second, starts_[listed] = uint32_t(i);
    listed += sorted_[i].second != last;
    last = std::exchange(sorted_[i].second, int32_t((listed - 1) % kPartners));
  }
  starts_[listed] = uint32_t(count);
  partners_.resize(listed);
}

const double* Sweep::sum(const std::vector<RowPair>& pairs) {
  const int64_t count = int64_t(pairs.size());
  sums_.resize(count);
  if (!values_) {
    points_.sums(pairs.data(), count, sums_.data());
    return sums_.data();
  }
  sort_by_partner(pairs);
  number_partners();
  const int64_t n_partners = int64_t(partners_.size());
  const int64_t row_bytes = held_.width * size_of(points_.second);
  for (int64_t first = 0; first < n_partners; first += kPartners) {
    const int64_t last = std::min(first + kPartners, n_partners);
    for (int64_t p = first; p < last; ++p) hold(points_.second, partners_[p], p - first);
    // In steps, between which the next partners are fetched a little at a time.
    const int64_t begin = starts_[first], end = starts_[last];
    const int64_t next_bytes = (std::min(last + kPartners, n_partners) - last) * row_bytes;
    const int64_t bytes_a_step = next_bytes * kPairsTogether / (end - begin) + 1;
    for (int64_t i = begin, fetched = 0, p = last, at = 0; i < end; i += kPairsTogether) {
      for (const int64_t goal = std::min(next_bytes, fetched + bytes_a_step); fetched < goal;
           fetched += 64) {
        __builtin_prefetch(points_.second.data + partners_[p] * points_.second.row_bytes + at, 0,
                           2);
        if ((at += 64) >= row_bytes) at = 0, p = std::min(p + 1, n_partners - 1);
      }
      points_.kernel.sums(held_, held_, &sorted_[i], std::min<int64_t>(kPairsTogether, end - i),
                          &sorted_sums_[i]);
    }
  }
  for (int64_t i = 0; i < count; ++i) sums_[i] = sorted_sums_[places_[i]];
  return sums_.data();
}

}  // namespace pairlens
