#include "core/jobs/nearest/neighbor_lists.hpp"

#include <cmath>
#include <utility>

namespace pairlens {
namespace {

// How many of the k nearest can be expected, at most, in a random share of the rows. About one row
// in 10,000 has more, and is searched again. band.md, "Guessed reaches", has the rest.
int64_t rank_to_guess(int64_t k, double share, Route route) {
  const double mean = double(k) * share, deviation = std::sqrt(mean * (1 - share));
  return std::min(k, int64_t(route == Route::rash ? mean + 1 : mean + 3.7 * deviation + 3.5));
}

// Few candidates give a loose reach, and many take long to prune.
int64_t room_after(int64_t kept) { return 3 * kept + 32; }

}  // namespace

NeighborLists::NeighborLists(const Points& points, const Units& units, const Order& order,
                             const NearestRequest& request, size_t list, const uint32_t* seen)
    : order(order),
      admits(request.lists[list]),
      points_(points),
      units_(units),
      request_(request),
      seen_(seen),
      first_place_(list * points.first.rows * request.k),
      k_(std::min(request.k, points.second.rows)),
      capacity_(k_ + k_ / 4 + (seen ? 24 : 2)),
      untied_(units.scaled(limit_of(std::nextafter(farthest(points.metric), 0.0), points.metric))),
      pending_(allocate<Candidate>(points.first.rows * capacity_)),
      states_(round_up(points.first.rows, kColumnStep)) {
  // A row meets a whole strip of columns at once.
  for (State& state : states_) state.room = uint32_t(std::min<int64_t>(capacity_, kStripColumns));
}

bool NeighborLists::offer(int64_t position, Neighbor neighbor) {
  if (!is_placed(position, neighbor)) return false;
  State& state = states_[position];
  state.n_confirmed += state.n_confirmed < k_;
  const int64_t first = first_at(position);
  int64_t place = first + state.n_confirmed - 1;
  for (; place > first && precedes(neighbor, request_.read(place - 1)); --place) {
    request_.write(place, request_.read(place - 1));
  }
  request_.write(place, neighbor);
  state.reach = std::min(state.reach, reach_of_last(position));
  return true;
}

void NeighborLists::make_room(int64_t position, Scratch& scratch) {
  State& state = states_[position];
  const double share = seen_ ? std::min(1.0, seen_[position] / double(points_.second.rows)) : 1;
  const int64_t rank = rank_to_guess(k_, share, request_.route);
  prune(position, rank, std::min(rank / 16, (capacity_ - rank) / 8), scratch);
  if (2 * int64_t(state.n_pending) > k_ + capacity_) {  // the intervals overlap: ties
    scratch.pairs.clear();
    append_pairs(position, scratch.pairs);
    scratch.sums.resize(scratch.pairs.size());
    points_.sums(scratch.pairs.data(), int64_t(scratch.pairs.size()), scratch.sums.data());
    confirm(position, scratch.sums.data(), scratch);
  }
  state.room = uint32_t(std::min(capacity_, room_after(state.n_pending)));
}

// Shrinks the reach to hold `rank` candidates for certain, or up to `spare` more.
void NeighborLists::prune(int64_t position, int64_t rank, int64_t spare, Scratch& scratch) {
  State& state = states_[position];
  Candidate* pending = &pending_[position * capacity_];
  const int64_t count = state.n_pending;
  if (count >= rank) {
    scratch.highs.resize(capacity_ + kBoundOverrun);
    float* highs = scratch.highs.data();
    for (int64_t i = 0; i < count; ++i) highs[i] = pending[i].high;
    const float high = points_.kernel.bound_on_least(highs, count, rank, rank + spare);
    if (high <= untied_ && high < state.reach) {
      state.reach = high;
      if (rank < k_) state.guess = high;
    }
  }
  const float reach = state.reach;
  uint32_t kept = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Candidate candidate = pending[i];
    pending[kept] = candidate;
    kept += candidate.low <= reach;
  }
  state.n_pending = kept;
}

void NeighborLists::append_pairs(int64_t position, std::vector<RowPair>& pairs) const {
  if (units_.on_grid) return;
  const int32_t row = order[position];
  size_t place = pairs.size();
  pairs.resize(place + states_[position].n_pending);
  for_pending(position, [&](int32_t other) { pairs[place++] = {row, other}; });
}

int64_t NeighborLists::confirm(int64_t position, const double* sums, Scratch& scratch) {
  State& state = states_[position];
  const Candidate* pending = &pending_[position * capacity_];
  const int64_t count = std::exchange(state.n_pending, 0), held = state.n_confirmed;
  const int64_t first = first_at(position);
  std::vector<Neighbor>& best = scratch.neighbors;
  best.resize(held + count);
  for (int64_t i = 0; i < held; ++i) best[i] = request_.read(first + i);
  for (int64_t i = 0; i < count; ++i) {
    const double sum = units_.on_grid ? units_.sum_on_grid(pending[i].low) : sums[i];
    best[held + i] = {distance_of(sum, points_.metric), pending[i].other};
  }
  scratch.sorter.sort(best.data(), held + count);
  request_.write(first, best);
  state.n_confirmed = uint32_t(std::min(k_, held + count));
  state.reach = std::min(state.reach, reach_of_last(position));
  return units_.on_grid ? 0 : count;
}

bool NeighborLists::fell_short(int64_t position) const {
  return reach_of_last(position) > states_[position].guess;
}

float NeighborLists::reach_of_last(int64_t position) const {
  if (states_[position].n_confirmed < k_) return INFINITY;
  const double distance = request_.read(first_at(position) + k_ - 1).distance;
  return units_.scaled(limit_of(distance, points_.metric));
}

}  // namespace pairlens
