#include "core/plan/tree.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/filter/frame.hpp"

namespace pairlens {
namespace {

constexpr int64_t kMostAxes = 16;
constexpr int64_t kSpreadRows = 16;
constexpr int kSamplePairs = 64;
constexpr int64_t kRowsWorthATree = 2048;

// Of up to kSpreadRows evenly spaced `rows`: the mean step from one to the next along a column.
double spread_along(const Matrix& matrix, const int32_t* rows, int64_t count, int64_t column) {
  double spread = 0, last = value_at(matrix, rows[0], column);
  for (int64_t i = 1; i < kSpreadRows; ++i) {
    const double value = value_at(matrix, rows[i * count / kSpreadRows], column);
    spread += std::abs(value - std::exchange(last, value));
  }
  return spread;
}

// std::nth_element, after a few partitions without branches have done most of its work.
void select(int64_t* items, int64_t count, int64_t middle) {
  for (int round = 0; round < 16 && count > 3 && middle > 0; ++round) {
    const int64_t a = items[count / 4], b = items[count / 2], c = items[count - 1];
    const int64_t pivot = std::clamp(a, std::min(b, c), std::max(b, c));
    int64_t below = 0;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t item = items[i];
      items[i] = items[below];
      items[below] = item;
      below += item < pivot;
    }
    if (middle < below) {
      count = below;
    } else {
      items += below, count -= below, middle -= below;
    }
  }
  if (middle > 0) std::nth_element(items, items + middle, items + count);
}

// Puts first the `middle` rows that are lowest on their widest axis, or nearly those.
void split(const Matrix& matrix, const Axes& axes, int32_t* rows, int64_t count, int64_t middle,
           std::vector<int64_t>& keys) {
  std::pair<double, int64_t> widest = {-1, 0};
  for (const int64_t axis : axes) {
    widest = std::max(widest, {spread_along(matrix, rows, count, axis), axis});
  }
  const auto [spread, axis] = widest;
  const double origin = value_at(matrix, rows[0], axis), scale = spread > 0 ? 1 / spread : 1;
  // One integer a row: the coordinate as an ordered float, then the row.
  keys.resize(count);
  for (int64_t i = 0; i < count; ++i) {
    prefetch_row(matrix, rows[std::min(i + kPrefetchAhead, count - 1)], axis);
    const int32_t bits = bits_of(float((value_at(matrix, rows[i], axis) - origin) * scale));
    keys[i] = (bits ^ (bits >> 31 & INT32_MAX)) * (int64_t(1) << 32) + rows[i];
  }
  select(keys.data(), count, middle);
  for (int64_t i = 0; i < count; ++i) rows[i] = int32_t(keys[i] & INT32_MAX);
}

std::optional<Kind> kind_of(std::optional<int32_t> a, std::optional<int32_t> b) {
  if (a == -1 || b == -1) return kUnlabeled;
  if (!a || !b) return {};
  return by_kind(*a, *b, kUnlabeled, kSame, kDifferent);
}

}  // namespace

Axes choose_axes(const Points& points) {
  const int64_t width = points.first.width;
  Axes axes(width);
  std::iota(axes.begin(), axes.end(), 0);
  if (width <= kMostAxes) return axes;
  std::vector<double> spreads(width), row(width), last(width);
  for (int64_t i = 0; i < kSpreadRows; ++i, row.swap(last)) {
    points.kernel.load(points.first, sampled(i, points.first.rows), 0, width, row.data());
    for (int64_t k = 0; i && k < width; ++k) spreads[k] += std::abs(row[k] - last[k]);
  }
  std::nth_element(axes.begin(), axes.begin() + kMostAxes, axes.end(),
                   [&](int64_t a, int64_t b) { return spreads[a] > spreads[b]; });
  axes.resize(kMostAxes);
  std::sort(axes.begin(), axes.end());
  return axes;
}

TreeProspect prospect_of_tree(const Points& points, const Axes& axes, const Wants& wants) {
  const bool may_count =
      int64_t(axes.size()) == points.first.width && wants.totals_alone && !wants.labeled;
  const int64_t rows = std::min(points.first.rows, points.second.rows);
  if (rows < kRowsWorthATree) return {};
  // A leaf spans about this share of the data along each axis, and blurs a distance as much.
  const double leaf_share = std::pow(double(kColumnStep) / double(rows), 1.0 / double(axes.size()));
  int settled = 0;
  std::vector<double> sums;
  for (int i = 0; i < kSamplePairs; ++i) {
    double sum = 0;
    for (const int64_t axis : axes) {
      const double gap = value_at(points.first, sampled(2 * i, points.first.rows), axis) -
                         value_at(points.second, sampled(i * i + 977, points.second.rows), axis);
      sum += gap * gap;
    }
    sums.push_back(sum);
    const double blur = 1 + std::min(4 * leaf_share, 1.0) * (1 + std::pow(4 * leaf_share, 2.0));
    const double least = sum / (blur * blur), most = sum * blur * blur;
    settled += least > wants.reaches.largest ||
               (may_count && wants.bins->bin_of(least) == wants.bins->bin_of(most));
  }
  // Boxes lie about a twentieth of a usual gap apart, and a shorter reach seldom crosses that.
  const double crossing =
      20 * std::sqrt(wants.reaches.largest * double(axes.size()) / quantile(sums, 0.5));
  return {1 - double(settled) / kSamplePairs,
          std::exp2(std::min<double>(7, axes.size())) * std::min(1.0, crossing)};
}

Tree::Tree(const Matrix& matrix, const int32_t* codes, const Axes& axes, Team& team)
    : order(natural_order(matrix.rows)), nodes{{{0, matrix.rows}, 0, {}}}, n_axes_(axes.size()) {
  for (int64_t level = 0, next; level < int64_t(nodes.size()); level = next) {
    next = int64_t(nodes.size());
    for (int64_t i = level; i < next; ++i) {
      const Range range = nodes[i].positions;
      const int64_t half = round_up(range.size(), kColumnStep) / kColumnStep / 2 * kColumnStep;
      if (!half) {
        leaves.push_back(i);
        continue;
      }
      nodes[i].children = int64_t(nodes.size());
      nodes.push_back({{range.begin, range.begin + half}, 0, {}});
      nodes.push_back({{range.begin + half, range.end}, 0, {}});
    }
    team.share_ranges(next - level, 1 + (next - level) / 256, [&](int64_t begin, int64_t end) {
      std::vector<int64_t> keys;
      for (int64_t i = level + begin; i < level + end && !team.stopped(); ++i) {
        const Node& node = nodes[i];
        if (!node.children) continue;
        split(matrix, axes, &order[node.positions.begin], node.positions.size(),
              nodes[node.children].positions.size(), keys);
      }
    });
  }

  boxes_.assign(nodes.size() * n_axes_, {HUGE_VAL, -HUGE_VAL});
  const auto widen = [&](int64_t node, size_t axis, Interval by) {
    Interval& box = boxes_[node * n_axes_ + axis];
    box = {std::min(box.low, by.low), std::max(box.high, by.high)};
  };
  team.share_ranges(int64_t(leaves.size()), 64, [&](int64_t begin, int64_t end) {
    for (int64_t leaf = begin; leaf < end; ++leaf) {
      Node& node = nodes[leaves[leaf]];
      node.code = codes[order[node.positions.begin]];
      for (int64_t i = node.positions.begin; i < node.positions.end; ++i) {
        prefetch_row(matrix, order[std::min(i + kPrefetchAhead, matrix.rows - 1)]);
        if (node.code != codes[order[i]]) node.code.reset();
        for (size_t axis = 0; axis < n_axes_; ++axis) {
          const double value = value_at(matrix, order[i], axes[axis]);
          widen(leaves[leaf], axis, {value, value});
        }
      }
    }
  });
  for (int64_t i = int64_t(nodes.size()); i--;) {
    const int64_t left = nodes[i].children, right = left + 1;
    if (!left) continue;
    if (nodes[left].code == nodes[right].code) nodes[i].code = nodes[left].code;
    for (size_t axis = 0; axis < n_axes_; ++axis) {
      for (const int64_t child : {left, right}) widen(i, axis, boxes_[child * n_axes_ + axis]);
    }
  }
}

double Tree::least_sum(int64_t node, const Tree& other, int64_t other_node) const {
  const Interval *a = &boxes_[node * n_axes_], *b = &other.boxes_[other_node * n_axes_];
  double sum = 0;
  for (size_t k = 0; k < n_axes_; ++k) {
    const double gap = std::max(0.0, std::max(a[k].low - b[k].high, b[k].low - a[k].high));
    sum += gap * gap;
  }
  return sum;
}

double Tree::greatest_sum(int64_t node, const Tree& other, int64_t other_node) const {
  const Interval *a = &boxes_[node * n_axes_], *b = &other.boxes_[other_node * n_axes_];
  double sum = 0;
  for (size_t k = 0; k < n_axes_; ++k) {
    const double gap = std::max(a[k].high - b[k].low, b[k].high - a[k].low);
    sum += gap * gap;
  }
  return sum;
}

int64_t TreeWalk::from(int64_t leaf) const {
  const Tree::Node& mine = first.nodes[leaf];
  Range open = {0, 0};  // neighbouring leaves are joined into wider strips
  int64_t stack[64] = {0};
  for (int depth = 1; depth;) {
    const int64_t node = stack[--depth];
    const Tree::Node& theirs = second.nodes[node];
    if (points.within && theirs.positions.end <= mine.positions.begin) continue;
    if (settle(leaf, node)) continue;
    if (theirs.children) {
      stack[depth++] = theirs.children + 1;
      stack[depth++] = theirs.children;
      continue;
    }
    if (open.end != theirs.positions.begin) {
      meet(mine.positions, open);
      open.begin = theirs.positions.begin;
    }
    open.end = theirs.positions.end;
  }
  meet(mine.positions, open);
  return pairs_between(mine.positions, {0, points.second.rows}, points.within);
}

bool TreeWalk::settle(int64_t leaf, int64_t node) const {
  const Tree::Node &mine = first.nodes[leaf], &theirs = second.nodes[node];
  const double least = first.least_sum(leaf, second, node);
  if (least > wants.reaches.largest) return true;
  const std::optional<Kind> kind = kind_of(mine.code, theirs.code);
  if (!wants.totals_alone || int64_t(first.n_axes()) < points.first.width || !kind) return false;
  const int bin = wants.bins->bin_of(least);
  if (first.greatest_sum(leaf, second, node) > (*wants.bins)[bin]) return false;
  count(*kind, bin, pairs_between(mine.positions, theirs.positions, points.within));
  return true;
}

}  // namespace pairlens
