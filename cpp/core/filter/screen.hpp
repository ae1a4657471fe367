// A screen rules out pairs that are surely beyond reach, and hands the rest to a job in shortlists.
#pragma once

#include <functional>

#include "core/exact/shortlist.hpp"

namespace pairlens {

// The job's side, on one thread.
struct Taker {
  std::function<void(Shortlist)> take;
  // If set: whether the job has no use for any pair of a patch.
  std::function<bool(const Patch&)> is_needless = {};
};

// One thread's part.
class Screen {
 public:
  explicit Screen(const Taker& taker) : taker_(taker) {}
  virtual ~Screen() = default;

  // Hands over the pairs that are waiting for company.
  void flush();

 protected:
  bool is_needless(const Patch& patch) const {
    return taker_.is_needless && taker_.is_needless(patch);
  }
  // Passes on the first `count` entries.
  void pass_on(const Patch& patch, int count);
  // Likewise for fewer than kFewestAlone, given the pair of an entry.
  template <class PairOf>
  void pass_on_loose(int count, PairOf pair_of) {
    for (int i = 0; i < count; ++i) loose_[n_loose_++] = pair_of(entries_[i]);
    if (n_loose_ >= kEnoughLoose) flush();
  }

  // Fewer pairs than this wait for more, so that the recheck can fetch their rows ahead.
  static constexpr int kFewestAlone = 64, kEnoughLoose = 128;

  uint16_t entries_[kStripPairs + kPanel];
  bool is_tight_ = false;

 private:
  const Taker& taker_;
  RowPair loose_[kEnoughLoose + kFewestAlone];
  int n_loose_ = 0;
};

}  // namespace pairlens
