// Estimates the pairs that a screen leaves, offers them to both their rows, and lowers the reaches
// that the screen reads.
#pragma once

#include "core/exact/recheck.hpp"
#include "core/jobs/nearest/neighbor_lists.hpp"

namespace pairlens {

class ShortlistSearch {
 public:
  // `reaches` has one for each row of the first set. It may be made before the rows are checked.
  ShortlistSearch(const Input& input, const Points& points, const NearestRequest& request,
                  std::atomic<double>* reaches);

  // One thread's space.
  struct Scratch {
    explicit Scratch(const Points& points) : recheck(points) {}
    Recheck recheck;
    NeighborLists::Scratch lists;
  };

  // Before any shortlist.
  void take_seeds(int32_t row, const int32_t* others, int count);
  void take(Shortlist list, Scratch& scratch);

  std::vector<NeighborLists> lists;

 private:
  Kind kind_of(RowPair pair) const;
  float high_of(double sum) const;
  template <class Offer>
  void offer(RowPair pair, double least, Offer offer_to);
  double reach_of(int32_t row) const;

  const Input& input_;
  const Points& points_;
  const int64_t k_;
  const EstimateBand band_;
  std::atomic<double>* const reaches_;
  const Order order_;
  const Units units_;
  const double scale_;                    // from a sum to those units
  unsigned admits_ = 0;                   // by any list
  std::vector<std::atomic<bool>> locks_;  // for each row; seldom wanted by two threads at once
};

}  // namespace pairlens
