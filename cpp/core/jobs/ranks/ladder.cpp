#include "core/jobs/ranks/ladder.hpp"

#include <cfloat>
#include <cmath>
#include <numeric>

namespace pairlens {
namespace {

// With this many cells a rung, two steps from the start of a cell place almost every negative.
constexpr int64_t kCellsARung = 2;
constexpr int64_t kMostRungCells = 1 << 22;  // whole numbers in a float

template <class T>
void prefetch(const std::vector<T>& items) {
  for (size_t i = 0; i < items.size(); i += 64 / sizeof(T)) __builtin_prefetch(&items[i]);
}

// The first place from `start` at which `is_before` fails. It is mostly very near.
template <class T, class Before>
int32_t advance(const T* items, int32_t start, int32_t end, Before is_before) {
  for (int step = 0; step < 4; ++step, ++start) {
    if (start == end || !is_before(items[start])) return start;
  }
  return int32_t(std::partition_point(items + start, items + end, is_before) - items);
}

}  // namespace

Slack Ladder::slack_of(const Packed& packed) {
  if (packed.units.on_grid) return packed.slack;
  return {packed.slack.relative + 0x1p-21f, 4 * packed.slack.absolute};
}

void Ladder::reset(const Packed& packed, int32_t query, int32_t first_row, Positive* positives,
                   int32_t* tied, int32_t count, Scratch& scratch) {
  packed_ = &packed, query_ = query, first_row_ = first_row;
  positives_ = positives, tied_ = tied, count_ = count;
  scratch.sorter.sort(positives, count);
  ends_farthest_ = positives[count - 1].distance == farthest(packed.points.metric);
  scale_ = std::ldexp(1.0, packed.units.exponent);
  rungs_.assign(int64_t(count) + 1, INFINITY);
  for (int32_t k = 0; k < count; ++k) rungs_[k] = rung_of(positives[k].distance);
  const int64_t n_cells = std::min(kCellsARung * count, kMostRungCells);
  last_cell_ = float(n_cells);
  cells_a_unit_ = std::min(last_cell_ / (rungs_[count - 1] - rungs_[0]), FLT_MAX);
  cells_.assign(n_cells + 2, 0);
  ahead_.resize(count);  // borrowed
  find_cells(rungs_.data(), count, ahead_.data());
  for (const int32_t cell : ahead_) ++cells_[cell + 1];
  std::partial_sum(cells_.begin(), cells_.end(), cells_.begin());
  ahead_.assign(int64_t(count) + 1, 0);
}

// Never a lower rung for a larger distance.
inline float Ladder::rung_of(double distance) const {
  const Metric metric = packed_->points.metric;
  if (packed_->units.has_two_values())
    return std::min(packed_->units.scaled(limit_of(distance, metric)), FLT_MAX);
  const double scaled = distance * scale_;
  return float(
      std::min<double>(scaled * (metric == Metric::cosine ? 2 * scale_ : scaled), FLT_MAX));
}

// Never a lower cell for a larger square.
void Ladder::find_cells(const float* squares, int64_t count, int32_t* cells) const {
  const float origin = rungs_[0], scale = cells_a_unit_, last = last_cell_;
  for (int64_t i = 0; i < count; ++i) {
    const float cell = (squares[i] - origin) * scale, positive = cell > 0 ? cell : 0;
    cells[i] = int32_t(positive < last ? positive : last);
  }
}

// `start` positives are known to precede it.
inline void Ladder::add(const Positive& negative, int32_t start) {
  const int32_t place =
      advance(positives_, start, count_, [&](const Positive& p) { return precedes(p, negative); });
  const bool ties = tied_ && place < count_ && positives_[place].distance == negative.distance;
  ++(ties ? tied_[place] : ahead_[place]);
}

void Ladder::count_measured(const std::vector<double>& distances, Scratch& scratch) {
  const int64_t count = int64_t(distances.size());
  if (count > count_ / 4) prefetch(cells_), prefetch(rungs_), prefetch(ahead_);
  for (int64_t start = 0; start < count; start += kMostAtOnce)
    place_measured(&distances[start], int(std::min<int64_t>(count - start, kMostAtOnce)), scratch);
}

void Ladder::place_measured(const double* distances, int count, Scratch& scratch) {
  float* const squares = scratch.squares;
  int32_t* const places = scratch.places;
  const float* const rungs = rungs_.data();
  for (int i = 0; i < count; ++i) squares[i] = rung_of(distances[i]);
  find_cells(squares, count, places);
  for (int i = 0; i < count; ++i) places[i] = cells_[places[i]];
  for (int step = 0; step < 3; ++step) {
    for (int i = 0; i < count; ++i) places[i] += squares[i] > rungs[places[i]];
  }
  int open = 0;
  for (int i = 0; i < count; ++i) {
    const bool sure = squares[i] < rungs[places[i]];
    ahead_[places[i]] += sure;
    scratch.doubts[open] = i;
    open += !sure;
  }
  for (int u = 0; u < open; ++u)
    add({distances[scratch.doubts[u]], -1, 0}, places[scratch.doubts[u]]);
}

int Ladder::count(const Candidates& negatives, Scratch& scratch) {
  const Points& points = packed_->points;
  int open = negatives.count;
  if (ends_farthest_) {  // no interval can show that a negative comes after it
    std::iota(scratch.doubts, scratch.doubts + open, 0);
    std::fill_n(scratch.places, open, 0);
  } else {
    open = place(negatives, scratch);
  }
  for (int i = 0; i < open; ++i) {
    scratch.pairs[i] = {query_, packed_->second().order[negatives.other[scratch.doubts[i]]]};
  }
  const auto add_exactly = [&](int, int doubt, double sum) {
    const int32_t row = tied_ ? -1 : first_row_ + scratch.pairs[doubt].second;
    add({distance_of(sum, points.metric), row, 0}, scratch.places[doubt]);
  };
  if (packed_->units.on_grid) {
    for (int i = 0; i < open; ++i)
      add_exactly(i, i, packed_->units.sum_on_grid(negatives.low[scratch.doubts[i]]));
    return 0;
  }
  const auto add_roughly = [&](int, int doubt, double sum, double half) {
    if (!std::isfinite(sum + half)) return false;
    const double least = distance_of(std::max(sum - half, 0.0), points.metric);
    int32_t& place = scratch.places[doubt];
    place =
        advance(positives_, place, count_, [&](const Positive& p) { return p.distance < least; });
    const bool sure =
        place == count_ || distance_of(sum + half, points.metric) < positives_[place].distance;
    ahead_[place] += sure;
    return sure;
  };
  std::iota(scratch.entries, scratch.entries + open, uint16_t(0));
  scratch.recheck.settle({scratch.entries, open, {}, scratch.pairs}, add_roughly, add_exactly);
  return open;
}

// Counts the negatives whose interval holds no rung. Returns how many others it has listed.
// One step for all before the next, so that no load waits for a store's address.
int Ladder::place(const Candidates& negatives, Scratch& scratch) {
  const int count = negatives.count;
  const float *const low = negatives.low, *const high = negatives.high,
                     *const rungs = rungs_.data();
  const int32_t* const cells = cells_.data();
  int32_t *const places = scratch.places, *const doubts = scratch.doubts,
                 *const ahead = ahead_.data();
  // The other queries have pushed the ladder out of the cache, and it is quicker to read in order.
  if (count > count_ / 4) prefetch(cells_), prefetch(rungs_), prefetch(ahead_);
  find_cells(low, count, places);
  for (int i = 0; i < count; ++i) places[i] = cells[places[i]];
  for (int i = 0; i < count; ++i) places[i] += low[i] > rungs[places[i]];
  for (int i = 0; i < count; ++i) places[i] += low[i] > rungs[places[i]];
  int unplaced = 0;
  for (int i = 0; i < count; ++i) {
    doubts[unplaced] = i;
    unplaced += !(rungs[places[i]] > high[i]);
  }
  for (int i = 0; i < count; ++i) ++ahead[places[i]];
  for (int u = 0; u < unplaced; ++u) --ahead[places[doubts[u]]];

  int open = 0;
  for (int u = 0; u < unplaced; ++u) {
    const int i = doubts[u];
    const int32_t place =
        advance(rungs, places[i], count_, [&](float rung) { return rung < low[i]; });
    const bool sure = high[i] < rungs[place];
    ahead[place] += sure;
    doubts[open] = i, places[open] = place;
    open += !sure;
  }
  return open;
}

void Ladder::finish() {
  for (int32_t k = 0; k < count_; ++k) positives_[k].ahead += ahead_[k];
}

}  // namespace pairlens
