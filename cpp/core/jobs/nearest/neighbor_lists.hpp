// One list of nearest rows for every position. A list holds its candidates as intervals, and drops
// most of them without ever rechecking them. The output holds those that are confirmed.
#pragma once

#include "core/exact/sorting.hpp"
#include "core/filter/units.hpp"
#include "core/jobs/nearest/nearest.hpp"

namespace pairlens {

// The pair's sum, in the frame's units, lies in [low, high].
struct Candidate {
  float low, high;
  int32_t other;
};

class NeighborLists {
 public:
  struct Scratch {
    std::vector<float> highs;
    std::vector<RowPair> pairs;
    std::vector<double> sums;
    std::vector<Neighbor> neighbors;
    NearestFirst<Neighbor> sorter;
  };

  // Where the rows pass in shuffled order, reaches are guessed: `seen` is then at least the number
  // that each position has been screened against so far. Without it they are certain, and are kept
  // short by pruning often.
  NeighborLists(const Points& points, const Units& units, const Order& order,
                const NearestRequest& request, size_t list, const uint32_t* seen);

  // No larger square can enter the position's list.
  float reach(int64_t position) const { return states_[position].reach; }

  // Given that k rows, which are yet to be offered, lie within this.
  void limit_reach(int64_t position, float high) {
    if (high <= untied_) states_[position].reach = std::min(states_[position].reach, high);
  }

  // Both return whether the position's reach may have shrunk.
  bool offer(int64_t position, Neighbor neighbor);
  bool offer(int64_t position, Candidate candidate, Scratch& scratch) {
    State& state = states_[position];
    if (candidate.low <= 0 && !is_placed(position, {0, candidate.other})) return false;
    // Written whether wanted or not: a branch would be a toss-up.
    pending_[position * capacity_ + state.n_pending] = candidate;
    state.n_pending += candidate.low <= state.reach;
    if (state.n_pending < state.room) return false;
    make_room(position, scratch);
    return true;
  }

  // Drops the candidates that cannot be among the nearest.
  void choose_finalists(int64_t position, Scratch& scratch) { prune(position, k_, 0, scratch); }

  template <class Visit>
  void for_pending(int64_t position, Visit visit) const {
    const Candidate* pending = &pending_[position * capacity_];
    for (uint32_t i = 0, count = states_[position].n_pending; i < count; ++i)
      visit(pending[i].other);
  }

  // The candidates whose sums `confirm` needs: on a grid, none.
  void append_pairs(int64_t position, std::vector<RowPair>& pairs) const;
  // Moves the candidates to the output. Returns how many sums it took.
  int64_t confirm(int64_t position, const double* sums, Scratch& scratch);
  // Once all is confirmed: whether a guess may have shut a neighbour out.
  bool fell_short(int64_t position) const;

  const Order& order;
  const unsigned admits;  // a bit for each Kind

 private:
  struct State {
    float reach = INFINITY;
    float guess = INFINITY;  // the least reach that rested on chance
    uint32_t n_pending = 0, n_confirmed = 0;
    uint32_t room;  // pending candidates at which to prune
  };

  int64_t first_at(int64_t position) const { return first_place_ + order[position] * request_.k; }
  // Whether it would be among the k nearest of those confirmed.
  bool is_placed(int64_t position, Neighbor neighbor) const {
    return states_[position].n_confirmed < k_ ||
           precedes(neighbor, request_.read(first_at(position) + k_ - 1));
  }
  void make_room(int64_t position, Scratch& scratch);
  void prune(int64_t position, int64_t rank, int64_t spare, Scratch& scratch);
  float reach_of_last(int64_t position) const;

  const Points& points_;
  const Units& units_;
  const NearestRequest& request_;
  const uint32_t* seen_;
  const int64_t first_place_, k_, capacity_;
  const float untied_;  // larger squares may all lie at the farthest distance
  Buffer<Candidate> pending_;
  std::vector<State> states_;
};

}  // namespace pairlens
