// A k-d tree whose boxes settle whole blocks of pairs. Its leaves are runs of kColumnStep
// positions.
#pragma once

#include <optional>
#include <vector>

#include "core/exact/limits.hpp"
#include "core/filter/packed.hpp"

namespace pairlens {

// The columns that boxes span, in increasing order: all, or the few that vary most.
using Axes = std::vector<int64_t>;

Axes choose_axes(const Points& points);

// Whether boxes over these axes are likely to settle much. `may_settle`: not only skip far pairs.
bool worth_pruning(const Points& points, const Axes& axes, const Limits<double>& limits,
                   bool may_settle);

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

}  // namespace pairlens
