// A k-d tree whose boxes settle whole blocks of pairs. Its leaves are runs of kColumnStep
// positions.
#pragma once

#include <optional>
#include <vector>

#include "core/plan/plan.hpp"

namespace pairlens {

// The columns that boxes span, in increasing order: all, or the few that vary most.
using Axes = std::vector<int64_t>;

Axes choose_axes(const Points& points);

// What a tree over these axes is likely to leave.
struct TreeProspect {
  double unsettled = 1;  // a share of the pairs, too coarse to count a leaf's neighbours
  double neighbors = 0;  // of a leaf
};
TreeProspect prospect_of_tree(const Points& points, const Axes& axes, const Wants& wants);

class Tree {
 public:
  struct Node {
    Range positions;
    int64_t children;             // the first of two; 0 for a leaf
    std::optional<int32_t> code;  // the label that all of its rows have
  };

  Tree(const Matrix& matrix, const int32_t* codes, const Axes& axes, Team& team);

  // Rounding never reverses an order, so the definition's sum over the gaps between two boxes
  // bounds that of every pair between them, with no error band. The upper bound needs all columns.
  double least_sum(int64_t node, const Tree& other, int64_t other_node) const;
  double greatest_sum(int64_t node, const Tree& other, int64_t other_node) const;

  size_t n_axes() const { return n_axes_; }

  Order order;
  std::vector<Node> nodes;  // the root first, parents before children
  std::vector<int64_t> leaves;

 private:
  struct Interval {
    double low, high;
  };

  const size_t n_axes_;
  std::vector<Interval> boxes_;  // [node][axis]
};

struct TreeWalk {
  // Meets or settles the pairs of one leaf of the first tree. Returns how many it has.
  int64_t from(int64_t leaf) const;
  bool settle(int64_t leaf, int64_t node) const;

  const Tree &first, &second;
  const Points& points;
  const Wants& wants;
  const std::function<void(Range rows, Range columns)>& meet;
  const std::function<void(Kind, int bin, int64_t pairs)>& count;
};

}  // namespace pairlens
