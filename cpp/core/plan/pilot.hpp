// A search in miniature, on sampled rows, that shows how many pairs a sketch and cells would leave.
#pragma once

#include <optional>

#include "core/filter/sketch.hpp"
#include "core/plan/plan.hpp"

namespace pairlens {

struct CellProspect {
  // How the odds that cells leave a pair fall with their number. From 0.6 to 1.1 on MiniLM and on
  // token means.
  static constexpr double kPower = 0.8;

  double share_left(int count) const {
    return std::min(1.0, 1 / (1 + std::pow(count, kPower) / odds) + 1.0 / count);
  }

  double odds = HUGE_VAL;  // carried back to one cell
};

class Pilot {
 public:
  // For a job of about so many cycles. It reads no row until it first projects.
  Pilot(const Points& points, const Wants& wants, double cycles, Team& team);

  // Of the next projection, and a look at it.
  double cost_of_trying(int whole) const;
  // All that follows is for the last of these.
  void project(int whole);

  // A shorter sketch would leave a usual pair within reach.
  double shortest_useful() const;
  SketchShape shape_for(int head) const { return images_->shape_for(head); }
  Sketch sketch_with(int head) const { return Sketch(*images_, n_first_, shape_for(head)); }
  struct Shares {
    double by_heads, by_wholes;  // left, of all pairs
  };
  Shares shares_left(const Sketch& sketch) const;
  CellProspect try_cells(const Sketch& sketch) const;

  double usual_reach() const { return usual_reach_; }
  std::unique_ptr<Basis> take_basis();

  const int64_t n_fitted;  // rows that the basis is fitted to

 private:
  Order draw_first_rows() const;
  void draw_samples();

  const Points& points_;
  const Wants& wants_;
  Team& team_;
  const int rounds_;
  const int64_t n_first_, n_second_;  // rows that are tried
  std::vector<int64_t> numbers_;      // of those
  std::vector<std::atomic<double>> reaches_;
  double usual_reach_ = 0;
  std::unique_ptr<Basis> basis_;
  std::optional<Images> images_;
};

}  // namespace pairlens
