// One query's figures, each the mean over all orders of the rows that tie (McSherry and Najork,
// ECIR 2008).
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace pairlens {

// The rows at one distance from a query, of which some are positives.
struct Tie {
  int64_t before;  // the rows that are nearer
  int64_t size, positives;
  double gain;  // of those positives together
};

struct QueryFigures {
  double first_rank, r_precision, map_at_r, average_precision;
};

// Of the first k rows. The last two are sums, which the caller compares with the best possible.
struct AtCut {
  double any_positive, reciprocal_rank, positives, discounted_gain;
};

struct FiguresRequest {
  std::vector<int64_t> cuts;  // increasing
  int64_t depth;              // at least the last cut; later ranks count for nothing
  QueryFigures* figures;      // [query]
  AtCut* at_cuts;             // [query][cut]
};

class Figures {
 public:
  Figures(const FiguresRequest& request, int64_t query, int64_t n_positives)
      : request_(request), query_(query), n_positives_(n_positives) {}

  // Nearest first. Positives past the depth may be left out.
  void add(const Tie& tie) {
    if (tie.size > 1 || !is_past_cuts_) return add_place_by_place(tie);
    precisions_ += double(++earlier_) / double(tie.before + 1);
    if (tie.before < n_positives_) hits_at_r_ += 1, precisions_at_r_ = precisions_;
  }

  void finish();

 private:
  void add_place_by_place(const Tie& tie);

  const FiguresRequest& request_;
  const int64_t query_, n_positives_;
  bool is_past_cuts_ = false;
  int64_t earlier_ = 0;  // positives
  size_t cut_ = 0;
  AtCut so_far_ = {};
  double none_yet_ = 1;  // the chance that no positive has come
  double first_rank_ = HUGE_VAL, precisions_ = 0, precisions_at_r_ = 0, hits_at_r_ = 0;
};

}  // namespace pairlens
