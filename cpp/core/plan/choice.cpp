#include "core/plan/choice.hpp"

#include "core/plan/costs.hpp"

namespace pairlens {
namespace {

constexpr double kProductsWorthASample = 1e9;
constexpr double kUsualBand = 2e-4;  // half the band of int16, as a share of the median sum

// Estimated sums of pairs that are spread over all.
class SampledSums {
 public:
  explicit SampledSums(const Points& points) {
    RowPair pairs[kPairs];
    for (int p = 0; p < kPairs; ++p)
      pairs[p] = {sampled(p, points.first.rows), sampled(p * p + kPairs, points.second.rows)};
    points.kernel.estimate(points.first, points.second, pairs, kPairs, sums_.data());
  }

  template <class Holds>
  double share(Holds holds) const {
    return double(std::count_if(sums_.begin(), sums_.end(), holds)) / kPairs;
  }

  double share_in_doubt(const Limits<double>& limits) {
    std::nth_element(sums_.begin(), sums_.begin() + kPairs / 2, sums_.end());
    const double half = kUsualBand * sums_[kPairs / 2];
    return share([&](double sum) { return !limits.holds(limits.bin_of(sum), sum, half); });
  }

 private:
  static constexpr int kPairs = 512;
  std::array<double, kPairs> sums_;
};

struct Columns {
  double cycles;  // of a pair
  int64_t count;
};

// How many leading columns cost least, with the rechecks of the pairs that they leave.
Columns cheapest_columns(const Points& points, double limit) {
  constexpr int kRows = 96;  // from each set: enough to see one pair in 3,000
  constexpr int64_t kStep = 8, kMost = 1024;
  const Costs costs(points);
  const int64_t width = points.first.width, most = std::min(width / 2, kMost) / kStep * kStep;
  const Columns all = {costs.square(width), width};
  if (!most) return all;
  Columns best = {0.8 * all.cycles, width};
  const double recheck = costs.recheck() / 2 / (kRows * kRows);
  std::vector<double> row(most), theirs(most * kRows);
  for (int j = 0; j < kRows; ++j) {
    points.kernel.load(points.second, sampled(kRows + j, points.second.rows), 0, most, row.data());
    for (int64_t k = 0; k < most; ++k) theirs[k * kRows + j] = row[k];
  }
  std::vector<int> left(most / kStep);  // pairs that are still within the limit after each step
  for (int i = 0; i < kRows; ++i) {
    points.kernel.load(points.first, sampled(i, points.first.rows), 0, most, row.data());
    double sums[kRows] = {};
    for (int64_t step = 0, near = 1; near && step < most / kStep; left[step++] += int(near)) {
      for (int64_t k = step * kStep; k < (step + 1) * kStep; ++k) {
        const double mine = row[k], *column = &theirs[k * kRows];
        for (int j = 0; j < kRows; ++j) sums[j] += (mine - column[j]) * (mine - column[j]);
      }
      near = std::count_if(sums, sums + kRows, [=](double sum) { return !(sum > limit); });
    }
    if (left.back() * recheck > best.cycles) return all;
  }
  for (int64_t count = kStep; count <= most; count += kStep) {
    const double cycles = costs.square(count) + recheck * left[count / kStep - 1];
    if (cycles < best.cycles) best = {cycles, count};
  }
  return best.count < width ? best : all;
}

// Among the filters that pack the rows. Returns whether a sketch could do better.
bool choose_packing(const Points& points, const Wants& wants, Choice& choice) {
  const int64_t width = points.first.width;
  choice.plan.filter = Filter::int16;
  if (double(points.pairs()) * double(width) < kProductsWorthASample) return false;
  if (wants.final_reaches) return true;
  SampledSums sums(points);
  const Costs costs(points);
  const double near = sums.share([&](double sum) { return sum <= wants.reaches.largest; });
  if (near * costs.recheck() < 2 * costs.square(width)) return true;
  if (wants.bins && wants.bins->size() >= kFewestRadiiForFloats &&
      sums.share_in_doubt(*wants.bins) > points.kernel.share_worth_floats) {
    choice.plan.filter = Filter::float32;
  }
  return false;
}

}  // namespace

bool is_unfiltered(const Points& points, Plan plan) {
  if (plan.filter != Filter::automatic) return plan.filter == Filter::none;
  const Costs costs(points);
  return double(points.pairs() - 512) * costs.cached_recheck() <
         double(points.rows()) * costs.packing(points.first.width);
}

Choice choose_plan(const Points& points, const Wants& wants, Team& team) {
  const int64_t width = points.first.width;
  Choice choice = {wants.plan, wants.plan.filter == Filter::leading ? (width + 1) / 2 : width};
  auto& [filter, walk, sizes] = choice.plan;
  if (is_unfiltered(points, wants.plan)) filter = Filter::none;
  const bool may_prune = walk == Walk::automatic && filter != Filter::none && !wants.final_reaches;
  if (may_prune || walk == Walk::tree) choice.axes = choose_axes(points);
  const auto [unsettled, neighbors] =
      may_prune ? prospect_of_tree(points, choice.axes, wants) : TreeProspect();
  const bool prunes = walk == Walk::tree || unsettled < 2.0 / 3;

  if (filter == Filter::sketch) {
    choice.sketch = try_sketches(points, wants, HUGE_VAL, team);
    filter = Filter::int16;  // if the rows are too wide
  } else if (filter == Filter::automatic && choose_packing(points, wants, choice)) {
    const Costs costs(points);
    const Columns columns = wants.final_reaches ? Columns{costs.square(width + 100), width}
                                                : cheapest_columns(points, wants.reaches.largest);
    if ((choice.columns = columns.count) < width) filter = Filter::leading;
    const double a_row = costs.packing(columns.count) + (prunes ? costs.planting(neighbors) : 0) +
                         200.0 * double(wants.pairs_a_row);
    const double rival = double(points.rows()) * a_row +
                         double(points.pairs()) * columns.cycles * (prunes ? unsettled : 1);
    choice.sketch = try_sketches(points, wants, rival, team);
  }
  if (choice.sketch) {
    filter = Filter::sketch;
    sizes = {choice.sketch->shape.head, choice.sketch->shape.whole, choice.sketch->cells.n_cells};
    if (walk == Walk::automatic) walk = sizes.n_cells ? Walk::cells : Walk::blocks;
  } else {
    walk = prunes ? Walk::tree : Walk::blocks;
  }
  return choice;
}

}  // namespace pairlens
