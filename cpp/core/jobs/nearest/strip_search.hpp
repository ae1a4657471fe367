// Screens each strip against the reach of its rows and columns, and offers them what passes.
#pragma once

#include "core/exact/recheck.hpp"
#include "core/filter/packed.hpp"
#include "core/jobs/nearest/neighbor_lists.hpp"

namespace pairlens {

// The rows must be packed in shuffled order, with all their columns.
class StripSearch {
 public:
  StripSearch(const Packed& packed, const NearestRequest& request);

  // One thread's space.
  struct Scratch {
    explicit Scratch(const Packed& packed) : recheck(packed.points) {}
    Recheck recheck;
    NeighborLists::Scratch lists;
    // For each pair that passes the screen.
    uint16_t entries[kStripPairs + kCollectOverrun];
    float values[kStripPairs], halves[kStripPairs];
  };

  // Overwrites the squares that stand for no pair.
  void visit(const Strip& strip, StripOf<float>& squares, Scratch& scratch);

  std::vector<NeighborLists> lists;

 private:
  int screen(const Strip& strip, const StripOf<float>& squares, Scratch& scratch);
  bool is_blurred(const Strip& strip, const Scratch& scratch, int count) const;
  template <class Offer>
  void offer(const Strip& strip, const uint16_t* entries, int count, Offer offer_to);
  void update_reach(int64_t position);

  const Packed& packed_;

  std::vector<uint32_t> seen_;

  std::vector<float> reach_[kKinds];  // the largest over the lists that admit the kind
  const std::vector<float> unreachable_;
  const bool ignores_labels_;
  StripLocks locks_;
};

}  // namespace pairlens
