// The second and third stages, which every job shares: an estimate from the caller's own rows, and
// then the definition. band.md bounds the estimate.
#pragma once

#include <cstring>

#include "core/exact/limits.hpp"
#include "core/exact/panel_summer.hpp"

namespace pairlens {

// How many pairs went on to each stage.
struct Rechecks {
  int64_t estimated = 0, exact = 0;
};

// How far a sum from Kernel::estimate can lie from the definition's.
class EstimateBand {
 public:
  explicit EstimateBand(const Points& points);

  double half_width(double sum, RowPair pair) const {
    const double half = relative_ * sum + absolute_;
    if (!shift_) return half;
    const auto in_range = [&](double norm) { return norm < norm_range_ && norm * norm_range_ > 1; };
    const bool holds =
        in_range(points_.first.norms[pair.first]) && in_range(points_.second.norms[pair.second]);
    return holds ? half + shift_ * (2 * sqrt(sum) + shift_) : HUGE_VAL;
  }

 private:
  const Points& points_;
  double relative_, shift_, absolute_;
  double norm_range_;  // for unit rows, given norms within this factor of 1
};

// One thread's space.
class Recheck {
 public:
  explicit Recheck(const Points& points) : points_(points), band_(points), panel_(points) {}

  // Each pair's sum by the definition. The sums last until the next call.
  const double* sums(const Shortlist& list);

  // Calls rough(i, entry, sum, half) with an interval around a pair's sum, unless that will not
  // pay. It returns whether that settles the pair. All other pairs get exact(i, entry, sum). Each
  // run of such calls, with i from 0, follows a call of ahead(sums, count). Clobbers the entries.
  template <class Rough, class Exact, class Ahead>
  void settle(Shortlist list, Rough rough, Exact exact, Ahead ahead) {
    const int count = list.count;
    int next = 0;
    list.count = 0;
    const auto estimate_up_to = [&](int end) {
      const uint16_t* entries = list.entries + next;
      const int size = end - next;
      estimate(list, entries, size);
      ahead(sums_, size);
      for (int i = 0; i < size; ++i) {
        const uint16_t entry = list.entries[list.count] = entries[i];
        list.count += !rough(i, entry, sums_[i], band_.half_width(sums_[i], pairs_[i]));
      }
      next = end;
    };
    if (is_worth_a_trial(list, count)) {
      estimate_up_to(count > 4 * kTrialPairs ? kTrialPairs : count);
      if (next < count && is_worth_going_on(list, count)) estimate_up_to(count);
    }
    std::memmove(list.entries + list.count, list.entries + next, (count - next) * sizeof(uint16_t));
    list.count += count - next;
    streak_ = 2 * list.count > kStripPairs ? (streak_ + 1) % kRetryEvery : 0;
    if (!list.count) return;
    ahead(sums(list), list.count);
    for (int i = 0; i < list.count; ++i) exact(i, list.entries[i], sums_[i]);
  }

  template <class Rough, class Exact>
  void settle(const Shortlist& list, Rough rough, Exact exact) {
    settle(list, rough, exact, [](const double*, int) {});
  }

  // Calls put(entry, bin, is_sure): just once for each pair with `is_sure` set, and that last.
  template <class Put>
  void find_bins(const Shortlist& list, const Limits<double>& limits, Put put) {
    settle(
        list,
        [&](int i, uint16_t entry, double sum, double half) {
          const bool is_sure = limits.holds(bins_[i], sum, half);
          put(entry, bins_[i], is_sure);
          return is_sure;
        },
        [&](int i, uint16_t entry, double) { put(entry, bins_[i], true); },
        [&](const double* sums, int count) {
          std::fill_n(bins_, count, 0);
          limits.search(sums, count, limits.size(), bins_);
        });
  }

  // Calls visit(pair, bin) for each pair that lies within the last limit.
  template <class Visit>
  void for_near_pairs(const Shortlist list, const Limits<double>& limits, Visit visit) {
    find_bins(list, limits, [&, beyond = limits.size()](uint16_t entry, int bin, bool is_sure) {
      if (is_sure && bin < beyond) visit(list.pair(entry), bin);
    });
  }

  // Whether a patch with this many open pairs is best summed whole, as the last ones were.
  bool is_hopeless(int count) const { return 2 * count > kStripPairs && streak_; }

  Rechecks done;

 private:
  static constexpr int kTrialPairs = 32, kRetryEvery = 8;

  bool is_worth_a_trial(const Shortlist& list, int count) const;
  // `left` holds what the trial has not settled.
  static bool is_worth_going_on(const Shortlist& left, int count);
  void estimate(const Shortlist& list, const uint16_t* entries, int count);

  const Points& points_;
  const EstimateBand band_;
  int streak_ = 0;  // patches in a row that were summed whole, modulo kRetryEvery
  RowPair pairs_[kStripPairs];
  double sums_[kStripPairs];
  uint16_t bins_[kStripPairs];
  PanelSummer panel_;
};

}  // namespace pairlens
