// One query's sorted positives, as the radii of a histogram of its own. band.md, "Ranks", shows
// why each negative lands in its exact place.
#pragma once

#include "core/exact/recheck.hpp"
#include "core/exact/sorting.hpp"
#include "core/filter/packed.hpp"
#include "core/jobs/ranks/ranks.hpp"

namespace pairlens {

class Ladder {
 public:
  // A query's negatives are counted many at a time, so that its ladder stays in the cache.
  static constexpr int kMostAtOnce = 2048;

  // Candidates must come with this band.
  static Slack slack_of(const Packed& packed);

  // One thread's space, for whichever ladder is counting.
  struct Scratch {
    explicit Scratch(const Packed& packed) : recheck(packed.points) {}
    Recheck recheck;
    NearestFirst<Positive> sorter;
    // For each negative, and then for each that is in doubt.
    int32_t places[kMostAtOnce];  // how many positives are known to precede it
    int32_t doubts[kMostAtOnce];  // its index among the candidates
    float squares[kMostAtOnce];
    RowPair pairs[kMostAtOnce];
    uint16_t entries[kMostAtOnce];
  };

  // Sorts the positives, of which there is at least one. `tied` is as in the request.
  void reset(const Packed& packed, int32_t query, int32_t first_row, Positive* positives,
             int32_t* tied, int32_t count, Scratch& scratch);

  int64_t size() const { return count_; }

  // No negative whose interval starts above this precedes a positive.
  float reach() const { return ends_farthest_ ? INFINITY : rungs_[count_ - 1]; }

  // Each candidate's `other` is its position in the second set. Returns how many it had to measure.
  int count(const Candidates& negatives, Scratch& scratch);

  // Negatives whose distances are known, where ties do not go by row.
  void count_measured(const std::vector<double>& distances, Scratch& scratch);

  // Adds what has been counted to the positives.
  void finish();

 private:
  float rung_of(double distance) const;
  void add(const Positive& negative, int32_t start);
  void place_measured(const double* distances, int count, Scratch& scratch);
  void find_cells(const float* squares, int64_t count, int32_t* cells) const;
  int place(const Candidates& negatives, Scratch& scratch);

  const Packed* packed_ = nullptr;
  int32_t query_ = 0, first_row_ = 0, count_ = 0;
  Positive* positives_ = nullptr;
  int32_t* tied_ = nullptr;
  double scale_ = 1;
  bool ends_farthest_ = false;
  std::vector<float> rungs_;    // each positive's sum in the frame's units, then infinity
  std::vector<int32_t> cells_;  // for each cell, the rungs that lie in lower cells
  float cells_a_unit_ = 0, last_cell_ = 0;
  std::vector<int32_t> ahead_;  // for each positive, and for beyond the last
};

}  // namespace pairlens
