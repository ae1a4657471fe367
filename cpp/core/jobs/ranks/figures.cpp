#include "core/jobs/ranks/figures.hpp"

#include <algorithm>
#include <cmath>

namespace pairlens {

void find_figures(const FiguresRequest& request, int64_t query, const Tie* ties, int64_t n_ties,
                  int64_t n_positives) {
  if (!n_positives) return;
  const size_t n_cuts = request.cuts.size();
  AtCut* const at_cuts = request.at_cuts + query * n_cuts;
  AtCut so_far = {};
  size_t cut = 0;
  double none_yet = 1;  // the chance that no positive has come
  double earlier = 0, precisions = 0, precisions_at_r = 0, hits_at_r = 0;
  for (const Tie* tie = ties; tie < ties + n_ties; earlier += double(tie++->positives)) {
    const double size = double(tie->size), positives = double(tie->positives);
    // The chance that a place holds a positive, and if it does, that another place does too.
    const double chance = tie->size == 1 ? 1 : positives / size;
    const double also = tie->size == 1 ? 0 : (positives - 1) / (size - 1);
    const int64_t places = std::min(tie->size, request.depth - tie->before);
    for (int64_t place = 0; place < places; ++place) {
      const int64_t rank = tie->before + place + 1;
      precisions += chance * (earlier + 1 + double(place) * also) / double(rank);
      if (rank <= n_positives) hits_at_r += chance, precisions_at_r = precisions;
      while (cut < n_cuts && request.cuts[cut] < rank) at_cuts[cut++] = so_far;
      if (cut == n_cuts) continue;
      const double is_first = none_yet * std::min(positives / (size - double(place)), 1.0);
      none_yet -= is_first;
      so_far = {1 - none_yet, so_far.reciprocal_rank + is_first / double(rank),
                earlier + positives * double(place + 1) / size,
                so_far.discounted_gain + tie->gain / size / std::log2(double(rank + 1))};
    }
  }
  std::fill(at_cuts + cut, at_cuts + n_cuts, so_far);
  const double r = double(n_positives);
  const double first =
      n_ties ? double(ties->before) + double(ties->size + 1) / double(ties->positives + 1)
             : HUGE_VAL;
  request.figures[query] = {first, hits_at_r / r, precisions_at_r / r, precisions / r};
}

}  // namespace pairlens
