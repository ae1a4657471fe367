// One list of nearest rows for every position. A list holds its candidates as intervals, and drops
// most of them without ever rechecking them. The output holds those that are confirmed.
#pragma once

#include "core/nearest.hpp"
#include "core/packed.hpp"

namespace pairlens {

// The pair's sum, in the frame's units, lies in [low, high].
struct Candidate {
  float low, high;
  int32_t other;
};

class NeighborLists {
 public:
  NeighborLists(const Packed& packed, const NearestRequest& request, size_t list);

  // Both return whether the position's reach may have shrunk.
  bool offer(int64_t position, Neighbor neighbor);
  bool offer(int64_t position, Candidate candidate) {
    if (candidate.low > reach[position]) return false;
    if (candidate.low <= 0 && !beats(last_at(position), {0, candidate.other})) return false;
    pending_[position * capacity_ + n_pending_[position]++] = candidate;
    if (n_pending_[position] < capacity_) return false;
    prune(position);
    if (2 * n_pending_[position] > k_ + capacity_) confirm(position);  // intervals overlap: ties
    return true;
  }

  void finish(int64_t position) {
    prune(position);
    confirm(position);
  }

  const unsigned admits;     // a bit for each Kind
  std::vector<float> reach;  // no larger square can enter the position's list

 private:
  int64_t last_at(int64_t position) const {
    return packed_.first().order[position] * stride_ + k_ - 1;
  }
  // Whether a neighbour comes before this place of the output.
  bool beats(int64_t place, Neighbor neighbor) const {
    return best_[place].row < 0 || neighbor < best_[place];
  }
  void prune(int64_t position);
  void confirm(int64_t position);
  void reach_to_last(int64_t position);

  const Packed& packed_;
  const int64_t stride_, k_, capacity_;
  const float untied_;  // larger squares may all lie at the farthest distance
  Neighbor* const best_;
  std::unique_ptr<Candidate[]> pending_;
  std::vector<int64_t> n_pending_;
};

}  // namespace pairlens
