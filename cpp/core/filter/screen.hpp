// A screen rules out pairs that are surely beyond reach, and hands the rest to a job in shortlists.
#pragma once

#include <functional>

#include "core/exact/shortlist.hpp"
#include "core/runtime/ranges.hpp"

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

  // The pairs between these positions of the two sets.
  virtual void meet(Range rows, Range columns) = 0;
  // Hands over the pairs that are waiting for company.
  void flush();

 protected:
  bool is_needless(const Patch& patch) const {
    return taker_.is_needless && taker_.is_needless(patch);
  }
  // Passes on the first `count` entries.
  void pass_on(const Patch& patch, int count);

  uint16_t entries_[kStripPairs + kCollectOverrun];
  bool is_tight_ = false;

 private:
  // Fewer pairs than this wait for more, so that the recheck can fetch their rows ahead.
  static constexpr int kFewestAlone = 64, kEnoughLoose = 128;

  const Taker& taker_;
  RowPair loose_[kEnoughLoose + kFewestAlone];
  int n_loose_ = 0;
};

}  // namespace pairlens
