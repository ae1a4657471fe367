#include "core/plan/pilot.hpp"

#include "core/filter/sketch_screen.hpp"
#include "core/plan/centers.hpp"
#include "core/plan/costs.hpp"

namespace pairlens {
namespace {

// Where a row's reach costs a search: how many have one, and from how many rows each is drawn.
constexpr int64_t kRowsWithReach = 32, kDrawnForOne = 16;

// The samples grow with the root of the job, so that they take a steady share of it.
double side_of(double cycles) { return std::sqrt(2 * cycles); }

int64_t rows_to_fit(const Points& points, double cycles, bool shrinks) {
  const double most =
      std::min({8192.0, double(points.rows()), 0x1p23 / double(points.first.width)});
  return int64_t(std::min(most, std::max(192.0, side_of(cycles) / 36) * (shrinks ? 2 : 1)));
}

int64_t rows_to_try(double cycles) {
  return int64_t(std::clamp(side_of(cycles) / 128, 128.0, 2048.0));
}

}  // namespace

Pilot::Pilot(const Points& points, const Wants& wants, double cycles, Team& team)
    : n_fitted(rows_to_fit(points, cycles, bool(wants.final_reaches))),
      points_(points),
      wants_(wants),
      team_(team),
      rounds_(std::max(2, std::ilogb(double(n_fitted)) - 6)),
      n_first_(
          std::min(wants.final_reaches ? kRowsWithReach : rows_to_try(cycles), points.first.rows)),
      n_second_(std::min((wants.final_reaches ? 4 : 1) * rows_to_try(cycles), points.second.rows)) {
}

double Pilot::cost_of_trying(int whole) const {
  const Costs costs(points_);
  const double sampling =
      basis_ ? 0 : double(n_fitted + 200) * costs.packing(points_.first.width) / 2;
  const int added = whole - (basis_ ? basis_->n_components() : 0);
  return sampling + (rounds_ + 1) * costs.round(n_fitted, added, whole) +
         double(n_first_ + n_second_) * costs.sketching(whole) +
         double(n_first_ * n_second_) * costs.whole(whole);
}

// A few rows could miss the outliers, whose reaches are the longest. So they are drawn evenly from
// more, in the order of their distances from two others.
Order Pilot::draw_first_rows() const {
  const int64_t each = wants_.final_reaches ? kDrawnForOne : 1;
  std::vector<std::pair<double, int32_t>> drawn(each * n_first_);
  for (int64_t i = 0; i < each * n_first_; ++i) {
    const int32_t row = sampled(n_fitted + i, points_.first.rows);
    const RowPair pairs[] = {{row, sampled(0, points_.second.rows)},
                             {row, sampled(1, points_.second.rows)}};
    double sums[2] = {};
    if (each > 1) points_.kernel.estimate(points_.first, points_.second, pairs, 2, sums);
    drawn[i] = {std::fmin(std::fmin(sums[0], sums[1]), HUGE_VAL), row};
  }
  if (each > 1) std::sort(drawn.begin(), drawn.end());
  Order rows(n_first_);
  for (int64_t i = 0; i < n_first_; ++i) rows[i] = drawn[i * each + each / 2].second;
  return rows;
}

void Pilot::draw_samples() {
  basis_ = std::make_unique<Basis>(points_, n_fitted, team_);
  const Order rows = draw_first_rows();
  numbers_.assign(rows.begin(), rows.end());
  for (int64_t j = 0, next = n_fitted + kDrawnForOne * n_first_; j < n_second_; ++j) {
    numbers_.push_back(points_.rows() - points_.second.rows +
                       sampled(next + j, points_.second.rows));
  }
  std::vector<double> reaches(n_first_);
  for (int64_t i = 0; i < n_first_; ++i) reaches[i] = wants_.reaches.at(rows[i]);
  if (wants_.final_reaches) reaches = wants_.final_reaches(rows);
  reaches_ = std::vector<std::atomic<double>>(reaches.begin(), reaches.end());
  usual_reach_ = quantile(reaches, 0.75);
}

void Pilot::project(int whole) {
  if (!basis_) draw_samples();
  if (whole == basis_->n_components()) return;
  basis_->resize(whole, rounds_, team_);
  images_.emplace(*basis_, numbers_, team_);
}

// Later components hold less than those so far.
double Pilot::shortest_useful() const {
  return basis_->n_components() * (usual_reach_ * basis_->scale * basis_->scale) /
         (2 * images_->usual_square());
}

Pilot::Shares Pilot::shares_left(const Sketch& sketch) const {
  const Taker nobody = {[](Shortlist) {}};
  const Reaches reaches = {HUGE_VAL, reaches_.data()};
  const auto screen = std::make_unique<SketchScreen>(sketch, reaches, team_, nobody);
  const Order positions = natural_order(std::max(n_first_, n_second_));
  screen->meet({positions.data(), positions.data(), n_first_, n_second_});
  // A pair may be near for either of its rows, and a reach starts out too long.
  const double excess = (wants_.reaches.both_ends ? 1.6 : 1) * (wants_.final_reaches ? 1.5 : 1);
  const auto share = [&](int64_t left) {
    return std::min(1.0, excess * double(left) / double(n_first_ * n_second_));
  };
  return {share(screen->left_by_heads), share(screen->left_by_wholes)};
}

// The rows that judge are kept out of the fitting, since a row draws its own centre towards itself.
CellProspect Pilot::try_cells(const Sketch& sketch) const {
  const int64_t n_rows = std::min<int64_t>(64, (n_first_ + 1) / 2);
  const Range fitted = {n_rows, sketch.n_records - std::min<int64_t>(96, (n_second_ + 1) / 2)};
  if (!fitted.size()) return {};
  const int count = int(round_up(1 + fitted.size() / 32, kPanel));
  const double reach = sketch.reach_of(usual_reach_) + sketch.whole_slack();
  const double share = Centers(sketch, fitted, count, 48, team_)
                           .share_left({0, n_rows}, {fitted.end, sketch.n_records}, reach);
  return {share / (1 - share) * std::pow(count, CellProspect::kPower)};
}

std::unique_ptr<Basis> Pilot::take_basis() {
  images_.reset();
  basis_->forget_sample();
  return std::move(basis_);
}

}  // namespace pairlens
