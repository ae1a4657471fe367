// One query's figures, each the mean over all orders of the rows that tie (McSherry and Najork,
// ECIR 2008).
#pragma once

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
  int64_t depth;              // later ranks count for nothing
  QueryFigures* figures;      // [query]; untouched without positives
  AtCut* at_cuts;             // [query][cut]
};

// `ties` come nearest first. They may leave out positives that lie past the depth.
void find_figures(const FiguresRequest& request, int64_t query, const Tie* ties, int64_t n_ties,
                  int64_t n_positives);

}  // namespace pairlens
