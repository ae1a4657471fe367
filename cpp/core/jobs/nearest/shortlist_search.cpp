#include "core/jobs/nearest/shortlist_search.hpp"

#include <cfloat>
#include <thread>

namespace pairlens {
namespace {

// Brings the usual sum near 1, so that float32 holds it. Rows need not have been checked.
int exponent_for(const Points& points) {
  if (points.metric == Metric::cosine) return 0;
  RowPair pairs[kPairsTogether];
  for (int p = 0; p < kPairsTogether; ++p)
    pairs[p] = {sampled(p, points.first.rows), sampled(p + kPairsTogether, points.second.rows)};
  std::vector<double> sums(kPairsTogether);
  points.sums(pairs, kPairsTogether, sums.data());
  for (double& sum : sums) sum = std::isnan(sum) ? 1 : std::clamp(sum, DBL_MIN, DBL_MAX);
  return -std::ilogb(quantile(sums, 0.5)) / 2;
}

// The next float up, from one that is not negative.
float above(float value) { return value < INFINITY ? float_of(bits_of(value) + 1) : value; }

}  // namespace

ShortlistSearch::ShortlistSearch(const Input& input, const Points& points,
                                 const NearestRequest& request, std::atomic<double>* reaches)
    : input_(input),
      points_(points),
      k_(request.k),
      band_(points),
      reaches_(reaches),
      order_(natural_order(points.first.rows)),
      units_(exponent_for(points)),
      scale_(std::ldexp(1.0, 2 * units_.exponent)),
      locks_(points.first.rows) {
  for (size_t list = 0; list < request.lists.size(); ++list) {
    lists.emplace_back(points, units_, order_, request, list, nullptr);
    admits_ |= request.lists[list];
  }
  for (const int32_t row : order_) reaches_[row].store(reach_of(row), std::memory_order_relaxed);
}

Kind ShortlistSearch::kind_of(RowPair pair) const {
  return by_kind(input_.first_codes[pair.first], input_.second_codes[pair.second], kUnlabeled,
                 kSame, kDifferent);
}

float ShortlistSearch::high_of(double sum) const { return above(rounded_down(sum * scale_)); }

// A larger sum would be a candidate that starts beyond the reach of each list.
double ShortlistSearch::reach_of(int32_t row) const {
  float reach = 0;
  for (const NeighborLists& list : lists) {
    if (can_fill(list.admits, input_.first_codes[row])) reach = std::max(reach, list.reach(row));
  }
  return double(above(reach)) / scale_;
}

// Calls offer_to(list, row, the other end's row) for each end that a sum of `least` may reach.
template <class Offer>
void ShortlistSearch::offer(RowPair pair, double least, Offer offer_to) {
  const auto offer_at = [&](int32_t row, int32_t other) {
    if (least > reaches_[row].load(std::memory_order_relaxed)) return;
    while (locks_[row].exchange(true, std::memory_order_acquire)) std::this_thread::yield();
    const auto unlock = [](std::atomic<bool>* lock) {
      lock->store(false, std::memory_order_release);
    };
    const std::unique_ptr<std::atomic<bool>, decltype(unlock)> guard(&locks_[row], unlock);
    bool has_shrunk = false;
    for (NeighborLists& list : lists) {
      if (list.admits == kEveryKind || list.admits >> kind_of(pair) & 1)
        has_shrunk |= offer_to(list, row, other);
    }
    if (has_shrunk) reaches_[row].store(reach_of(row), std::memory_order_relaxed);
  };
  offer_at(pair.first, pair.second);
  if (input_.within) offer_at(pair.second, pair.first);
}

void ShortlistSearch::take_seeds(int32_t row, const int32_t* others, int count) {
  RowPair pairs[kStripColumns];
  double sums[kStripColumns], highs[kStripColumns];
  for (int i = 0; i < count; ++i) pairs[i] = {row, others[i]};
  points_.kernel.estimate(points_.first, points_.second, pairs, count, sums);
  for (NeighborLists& list : lists) {
    int admitted = 0;
    for (int i = 0; i < count; ++i) {
      highs[admitted] = sums[i] + band_.half_width(sums[i], pairs[i]);
      admitted += std::isfinite(highs[admitted]) && list.admits >> kind_of(pairs[i]) & 1;
    }
    if (admitted < k_) continue;
    std::nth_element(highs, highs + k_ - 1, highs + admitted);
    list.limit_reach(row, high_of(highs[k_ - 1]));
  }
  reaches_[row].store(reach_of(row), std::memory_order_relaxed);
}

void ShortlistSearch::take(Shortlist list, Scratch& scratch) {
  if (admits_ != kEveryKind)
    list.keep_if([&](RowPair pair) { return admits_ >> kind_of(pair) & 1; });

  scratch.recheck.settle(
      list,
      [&](int, uint16_t entry, double sum, double half) {
        if (!(half < sum / 64)) return false;  // too wide to rule much out
        const double least = sum - half;
        offer(list.pair(entry), least, [&](NeighborLists& lists, int32_t row, int32_t other) {
          const float low = rounded_down(least * scale_), high = high_of(sum + half);
          return lists.offer(row, {low, high, other}, scratch.lists);
        });
        return true;
      },
      [&](int, uint16_t entry, double sum) {
        offer(list.pair(entry), sum, [&](NeighborLists& lists, int32_t row, int32_t other) {
          return lists.offer(row, {distance_of(sum, input_.metric), other});
        });
      });
}

}  // namespace pairlens
