#include "core/jobs/ranks/figures.hpp"

#include <algorithm>

namespace pairlens {

void Figures::add_place_by_place(const Tie& tie) {
  const std::vector<int64_t>& cuts = request_.cuts;
  AtCut* const at_cuts = request_.at_cuts + query_ * cuts.size();
  const double size = double(tie.size), positives = double(tie.positives);
  if (!earlier_) first_rank_ = double(tie.before) + (size + 1) / (positives + 1);
  // The chance that a place holds a positive, and if it does, that another place does too.
  const double chance = positives / size, also = (positives - 1) / std::max(size - 1, 1.0);
  const int64_t places = std::min(tie.size, request_.depth - tie.before);
  for (int64_t place = 0; place < places; ++place) {
    const int64_t rank = tie.before + place + 1;
    precisions_ += chance * (double(earlier_ + 1) + double(place) * also) / double(rank);
    if (rank <= n_positives_) hits_at_r_ += chance, precisions_at_r_ = precisions_;
    while (cut_ < cuts.size() && cuts[cut_] < rank) at_cuts[cut_++] = so_far_;
    if ((is_past_cuts_ = cut_ == cuts.size())) continue;
    const double is_first = none_yet_ * std::min(positives / (size - double(place)), 1.0);
    none_yet_ -= is_first;
    so_far_ = {1 - none_yet_, so_far_.reciprocal_rank + is_first / double(rank),
               double(earlier_) + positives * double(place + 1) / size,
               so_far_.discounted_gain + tie.gain / size / std::log2(double(rank + 1))};
  }
  earlier_ += tie.positives;
}

void Figures::finish() {
  const size_t n_cuts = request_.cuts.size();
  std::fill_n(request_.at_cuts + query_ * n_cuts + cut_, n_cuts - cut_, so_far_);
  const double r = double(std::max<int64_t>(n_positives_, 1));
  request_.figures[query_] = {first_rank_, hits_at_r_ / r, precisions_at_r_ / r, precisions_ / r};
}

}  // namespace pairlens
