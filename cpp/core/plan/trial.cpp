#include "core/plan/trial.hpp"

#include "core/plan/costs.hpp"
#include "core/plan/pilot.hpp"

namespace pairlens {
namespace {

// With its header, each fills whole cache lines.
constexpr int kWholes[] = {48, 112, 176, 240, 368, kLongestSketch};
constexpr int kShortestHead = 20;
constexpr int kMostCenters = 8192;
// Where reaches shrink, cells are for seeds more than for their bound, and this size suits seeds.
constexpr double kRowsASeedingCell = 256;

// Of the rival's time: the most that a trial may take before it has found anything better, and the
// most that a sketch may be expected to take, since its cost is the less certain.
constexpr double kShareWorthTrying = 0.035, kShareWorthTaking = 0.7;
// Of its own time, for the centres. They leave ever fewer pairs, long after they seem to settle.
constexpr double kShareWorthFitting = 0.025;

struct Outcome {
  SketchSizes sizes;
  double cycles = HUGE_VAL;
  double rechecks = HUGE_VAL;   // of those
  double avoidable = HUGE_VAL;  // about what a longer sketch could save
};

class Trial {
 public:
  Trial(const Points& points, const Wants& wants, double rival, Team& team)
      : points_(points),
        wants_(wants),
        rival_(rival),
        costs_(points),
        pairs_(double(points.pairs())),
        shrinks_(bool(wants.final_reaches)),
        pilot_(points, wants, std::min(pairs_, rival), team) {}

  std::optional<SketchPlan> run() {
    const Outcome best = wants_.plan.sizes.whole ? Outcome{wants_.plan.sizes, 0} : search();
    if (!is_worth_taking(best.cycles)) return {};
    const auto [head, whole, n_cells] = best.sizes;
    const double a_row = 200 + 1.5 * n_cells * costs_.head(whole);
    const double fitting = kShareWorthFitting * best.cycles / (shrinks_ ? 4 : 1);
    const int rows_each = int(std::clamp(fitting / a_row / std::max(n_cells, 1), 32.0, 512.0));
    pilot_.project(whole);
    return SketchPlan{
        pilot_.shape_for(head), {n_cells, rows_each, pilot_.usual_reach()}, pilot_.take_basis()};
  }

 private:
  bool is_worth_taking(double cycles) const { return cycles < kShareWorthTaking * rival_; }

  // Ever longer sketches, while one may still pay.
  Outcome search() {
    Outcome best;
    double spent = 0, shortest = 0;
    int last = 0;
    for (const int whole : kWholes) {
      if (whole < shortest) continue;
      if (last > 0.9 * double(points_.first.width) || last > pilot_.n_fitted) break;
      const double trying = pilot_.cost_of_trying(whole);
      const bool has_won = is_worth_taking(best.cycles);
      const double least = cost_of_rows(whole) + shrinks_ * pairs_ * costs_.head(2 * whole / 3);
      if (!has_won && ((spent += trying) > kShareWorthTrying * rival_ || !is_worth_taking(least)))
        break;
      if (best.avoidable < 2 * trying + cost_of_rows(whole) - cost_of_rows(last)) break;
      pilot_.project(last = whole);
      shortest = pilot_.shortest_useful();
      if (shortest > 1.5 * whole && std::isfinite(rival_)) continue;
      const Outcome outcome = best_head(whole, best);
      if (has_won && outcome.cycles >= best.cycles) break;
      best = outcome;
    }
    return best;
  }

  // From the longest down, since a short head that leaves many pairs is slow to try.
  Outcome best_head(int whole, const Outcome& last) const {
    int head = int(std::clamp<int64_t>(round_up(points_.first.width + 1, 4), kShortestHead, whole));
    if (last.rechecks < last.cycles / 2)
      head = std::min(head, last.sizes.head + last.sizes.head / 12 * 4);
    Outcome best;
    std::optional<CellProspect> cells;
    for (; head >= kShortestHead; head -= (1 + head / 32) * 4) {
      const Sketch sketch = pilot_.sketch_with(head);
      const auto [by_heads, by_wholes] = pilot_.shares_left(sketch);
      if (!cells)
        cells = may_take_cells() && by_heads < 0.25 ? pilot_.try_cells(sketch) : CellProspect();
      const auto [walk, n_cells] = cheapest_walk(head, whole, *cells);
      const double wholes = pairs_ * by_heads * costs_.whole(whole);
      const double rechecks = pairs_ * by_wholes * costs_.recheck();
      const double cycles = cost_of_rows(whole) + walk + wholes + rechecks;
      if (cycles > 1.05 * best.cycles) break;
      if (cycles >= best.cycles) continue;
      // Once a longer sketch has left nearly as many pairs, most of those are within reach.
      const double needless =
          by_wholes > 0.25 ? 1 : std::max(0.0, 0.7 - rechecks / (1 + last.rechecks));
      const bool is_head_cramped = 4 * head > 3 * whole,
                 are_cells_cramped = n_cells && whole == kWholes[0];
      best = {{head, whole, n_cells},
              cycles,
              rechecks,
              needless * rechecks + is_head_cramped * wholes + are_cells_cramped * walk / 5};
    }
    return best;
  }

  bool may_take_cells() const {
    return wants_.plan.walk == Walk::automatic || wants_.plan.walk == Walk::cells;
  }

  // Its cycles, and its cells.
  std::pair<double, int> cheapest_walk(int head, int whole, CellProspect cells) const {
    const double all = pairs_ * costs_.head(head);
    if (!may_take_cells()) return {all, 0};
    const double n_first = double(points_.first.rows), n_second = double(points_.second.rows);
    if (shrinks_) {
      const double wanted = std::min(4 * n_first, n_second) / kRowsASeedingCell;
      const int count = std::min(kMostCenters, int(round_up(1 + int64_t(wanted), kPanel)));
      return {all * (0.2 + cells.share_left(count)), count};
    }
    std::pair<double, int> best = {wants_.plan.walk == Walk::cells ? HUGE_VAL : all, 0};
    for (int count = kPanel; count <= kMostCenters;
         count = int(round_up(count + count / 4, kPanel))) {
      const double near_plane = std::sqrt(cells.share_left(count));  // a share of the rows
      // Tiles overhang the stairs.
      const double tiles = (n_first / count * near_plane + 8) *
                           (n_second / count * near_plane + 16) * costs_.head(head);
      const double meetings = count * double(count) / (points_.within ? 2 : 1);
      best = std::min(best, {double(points_.rows()) * count * costs_.center(whole, near_plane) +
                                 meetings * (tiles + costs_.two_cells()),
                             count});
    }
    return best;
  }

  // Where reaches shrink, each row is seeded, and is offered more pairs than it keeps.
  double cost_of_rows(int whole) const {
    const double offers =
        1000 * costs_.head(whole) + 2 * double(wants_.pairs_a_row + 3) * costs_.recheck();
    return double(points_.rows()) * costs_.sketching(whole) +
           shrinks_ * double(points_.first.rows) * offers;
  }

  const Points& points_;
  const Wants& wants_;
  const double rival_;
  const Costs costs_;
  const double pairs_;
  const bool shrinks_;
  Pilot pilot_;
};

}  // namespace

std::optional<SketchPlan> try_sketches(const Points& points, const Wants& wants, double rival,
                                       Team& team) {
  if (points.first.width > Basis::kWidest) return {};
  return Trial(points, wants, rival, team).run();
}

}  // namespace pairlens
