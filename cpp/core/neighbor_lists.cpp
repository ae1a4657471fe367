#include "core/neighbor_lists.hpp"

#include <cmath>
#include <utility>

namespace pairlens {
namespace {

// The k-th smallest upper end, by bisection on its bits: std::nth_element spends most of its time
// on mispredicted branches.
float bound_on_kth(const Candidate* candidates, int64_t count, int64_t k) {
  thread_local std::vector<int32_t> buffer;
  buffer.resize(count);
  int32_t* bits = buffer.data();
  int32_t low = INT32_MAX, high = 0;
  for (int64_t i = 0; i < count; ++i) {
    bits[i] = bits_of(candidates[i].high);  // never negative, so ordered as the floats are
    low = std::min(low, bits[i]);
    high = std::max(high, bits[i]);
  }
  while (low < high) {
    const int32_t middle = low + (high - low) / 2;
    int32_t below = 0;
    for (int64_t i = 0; i < count; ++i) below += bits[i] <= middle;
    if (below == k) {
      high = 0;
      for (int64_t i = 0; i < count; ++i) high = std::max(high, bits[i] & -(bits[i] <= middle));
      break;
    }
    const int32_t too_few = -(below < k);
    low += (middle + 1 - low) & too_few;
    high += (middle - high) & ~too_few;
  }
  return float_of(high);
}

}  // namespace

NeighborLists::NeighborLists(const Packed& packed, const NearestRequest& request, size_t list)
    : admits(request.lists[list]),
      reach(packed.first().codes.size(), INFINITY),
      packed_(packed),
      stride_(request.k),
      k_(std::min(request.k, packed.second().rows())),
      capacity_(k_ + std::max<int64_t>(k_ / 2, 16)),
      untied_(scaled_limit(
          limit_of(std::nextafter(farthest(packed.points.metric), 0.0), packed.points.metric),
          packed.exponent)),
      best_(request.nearest + list * packed.first().rows() * stride_),
      pending_(new Candidate[packed.first().rows() * capacity_]),
      n_pending_(packed.first().rows()) {}

bool NeighborLists::offer(int64_t position, Neighbor neighbor) {
  int64_t place = last_at(position);
  if (!beats(place, neighbor)) return false;
  for (const int64_t first = place - (k_ - 1); place > first && beats(place - 1, neighbor);
       --place) {
    best_[place] = best_[place - 1];
  }
  best_[place] = neighbor;
  reach_to_last(position);
  return true;
}

void NeighborLists::prune(int64_t position) {
  Candidate* pending = &pending_[position * capacity_];
  const int64_t count = n_pending_[position];
  if (count >= k_) {
    const float high = bound_on_kth(pending, count, k_);
    if (high <= untied_) reach[position] = std::min(reach[position], high);
  }
  const float limit = reach[position];
  int64_t kept = 0;
  for (int64_t i = 0; i < count; ++i) {
    pending[kept] = pending[i];
    kept += pending[i].low <= limit;
  }
  n_pending_[position] = kept;
}

void NeighborLists::confirm(int64_t position) {
  const Candidate* pending = &pending_[position * capacity_];
  const int64_t count = std::exchange(n_pending_[position], 0);
  std::vector<double> sums(count);
  if (packed_.on_grid) {
    for (int64_t i = 0; i < count; ++i) {
      sums[i] = std::ldexp(double(pending[i].low), -2 * packed_.exponent);
    }
  } else {
    std::vector<RowPair> pairs(count);
    for (int64_t i = 0; i < count; ++i)
      pairs[i] = {packed_.first().order[position], pending[i].other};
    packed_.points.sums(pairs.data(), count, sums.data());
  }
  const int64_t first = last_at(position) - (k_ - 1);
  std::vector<Neighbor> best;
  best.reserve(k_ + count);
  for (int64_t i = first; i < first + k_ && best_[i].row >= 0; ++i) best.push_back(best_[i]);
  for (int64_t i = 0; i < count; ++i) {
    best.push_back({distance_of(sums[i], packed_.points.metric), pending[i].other});
  }
  std::sort(best.begin(), best.end());
  std::copy_n(best.begin(), std::min<int64_t>(k_, best.size()), best_ + first);
  reach_to_last(position);
}

void NeighborLists::reach_to_last(int64_t position) {
  const double limit = limit_of(best_[last_at(position)].distance, packed_.points.metric);
  reach[position] = std::min(reach[position], scaled_limit(limit, packed_.exponent));
}

}  // namespace pairlens
