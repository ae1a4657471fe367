// Gathers the pairs whose interval reaches their row's radius, and confirms them by the definition.
#include "core/jobs/within.hpp"

#include <cmath>
#include <utility>

#include "core/exact/recheck.hpp"
#include "core/runtime/appender.hpp"

namespace pairlens {
namespace {

// Union-find without locks. A parent is always a lower node, so no race can make a cycle.
class Forest {
 public:
  explicit Forest(int64_t nodes) : parents_(nodes) {
    for (int64_t node = 0; node < nodes; ++node) parents_[node] = uint32_t(node);
  }

  uint32_t root(uint32_t node) {
    for (uint32_t parent; (parent = parents_[node]) != node; node = parent) {
      const uint32_t above = parents_[parent];
      if (above != parent) parents_[node].store(above, std::memory_order_relaxed);
    }
    return node;
  }

  // False if the two were joined already.
  bool join(uint32_t a, uint32_t b) {
    while ((a = root(a)) != (b = root(b))) {
      uint32_t higher = std::max(a, b);
      if (parents_[higher].compare_exchange_strong(higher, std::min(a, b))) return true;
    }
    return false;
  }

 private:
  std::vector<std::atomic<uint32_t>> parents_;
};

// What the threads share. Nodes of the forest are positions, those of a second set after the first.
struct Search {
  Search(const Packed& packed, const WithinRequest& request)
      : packed(packed),
        request(request),
        reaches(packed.first().codes.size(), -INFINITY),
        second_node(packed.points.within ? 0 : packed.first().rows()),
        forest(request.spanning ? second_node + packed.second().rows() : 0),
        found(request.pairs, request.room) {
    for (int64_t i = 0; i < packed.first().rows(); ++i) {
      reaches[i] = packed.scaled(limit_of(radius_at(i), packed.points.metric));
    }
  }

  double radius_at(int64_t position) const { return request.radii[packed.first().order[position]]; }

  const Packed& packed;
  const WithinRequest& request;
  std::vector<float> reaches;
  const int64_t second_node;
  Forest forest;
  Appender<ClosePair> found;
};

class Lister {
 public:
  explicit Lister(Search& search)
      : search_(search), packed_(search.packed), band_(packed_.points), summer_(packed_) {}

  void visit(const Strip& strip) {
    if (search_.found.is_full() || (search_.request.spanning && is_one_group(strip))) return;
    n_listed_ = 0;
    const int count = packed_.rounding == Rounding::none ? take_all(strip) : screen(strip);
    if (count) summer_.sum(strip, entries_, count, sums_);
    for (int e = 0; e < count; ++e) {
      const double distance = distance_of(sums_[e], packed_.points.metric);
      if (distance <= search_.radius_at(strip.row + entries_[e] / kStripColumns)) {
        list(strip, entries_[e], distance);
      }
    }
    search_.found.append(listed_, n_listed_);
  }

 private:
  int take_all(const Strip& strip) {
    int count = 0;
    for (int r = 0; r < strip.n_rows; ++r) {
      for (int j = strip.first_column(r); j < strip.n_columns; ++j) {
        entries_[count++] = uint16_t(r * kStripColumns + j);
      }
    }
    return count;
  }

  // Returns how many entries are left to the definition.
  int screen(const Strip& strip) {
    const Kernel& kernel = packed_.points.kernel;
    const float* reaches = &search_.reaches[strip.row];
    kernel.squares(strip.input, squares_);
    strip.blank(squares_, INFINITY);
    kernel.gather(strip.input, squares_, packed_.slack, reaches, 0, candidates_.of);
    int count = 0;
    for (int r = 0; r < strip.n_rows; ++r) {
      Candidates& row = candidates_.of[r];
      for (int c = 0, listed = std::exchange(row.count, 0); c < listed; ++c) {
        const uint16_t entry = uint16_t(r * kStripColumns + row.other[c]);
        if (search_.request.spanning) {
          if (row_root(strip, r) == column_root(strip, row.other[c])) continue;
          if (row.high[c] <= reaches[r] && !packed_.is_truncated()) {
            list(strip, entry, 0);
            continue;
          }
        }
        entries_[count++] = entry;
      }
    }
    return packed_.is_truncated() ? drop_far_pairs(strip, count) : count;
  }

  // Most pairs that a few columns leave near are far, and an estimate shows that more cheaply.
  int drop_far_pairs(const Strip& strip, int count) {
    if (!count) return 0;
    const Points& points = packed_.points;
    for (int e = 0; e < count; ++e) pairs_[e] = packed_.rows_of(strip, entries_[e]);
    points.kernel.estimate(points.first, points.second, pairs_, count, sums_);
    int left = 0;
    for (int e = 0; e < count; ++e) {
      const double least = sums_[e] - band_.half_width(sums_[e], pairs_[e]);
      const double radius = search_.radius_at(strip.row + entries_[e] / kStripColumns);
      entries_[left] = entries_[e];
      left += !(least > 0 && distance_of(least, points.metric) > radius);
    }
    return left;
  }

  void list(const Strip& strip, uint16_t entry, double distance) {
    if (search_.request.spanning) {
      const int r = entry / kStripColumns, j = entry % kStripColumns;
      if (!search_.forest.join(row_root(strip, r), column_root(strip, j))) return;
      distance = 0;
    }
    auto [first, second] = packed_.rows_of(strip, entry);
    if (strip.within && second < first) std::swap(first, second);
    listed_[n_listed_++] = {first, second, distance};
  }

  // Among many copies of one row, most strips have nothing left to join.
  bool is_one_group(const Strip& strip) {
    const uint32_t root = row_root(strip, 0);
    for (int j = strip.n_columns; j--;) {
      if (column_root(strip, j) != root) return false;
    }
    for (int r = 1; r < strip.n_rows; ++r) {
      if (row_root(strip, r) != root) return false;
    }
    return true;
  }

  uint32_t row_root(const Strip& strip, int r) {
    return search_.forest.root(uint32_t(strip.row + r));
  }
  uint32_t column_root(const Strip& strip, int j) {
    return search_.forest.root(uint32_t(search_.second_node + strip.column + j));
  }

  Search& search_;
  const Packed& packed_;
  const EstimateBand band_;
  StripSummer summer_;
  alignas(64) StripOf<float> squares_;
  CandidateLists<kPanel, kStripColumns> candidates_;
  uint16_t entries_[kStripPairs];
  RowPair pairs_[kStripPairs];
  double sums_[kStripPairs];
  ClosePair listed_[kStripPairs];
  int n_listed_ = 0;
};

}  // namespace

int64_t list_within(const Input& input, const WithinRequest& request) {
  int64_t listed = 0;
  Team::run(input.threads, input.cycles(), input.poll, [&](Team& team) {
    const Points points(input, team);
    if (!points.first.rows || !points.second.rows) return;
    const double* largest = std::max_element(request.radii, request.radii + points.first.rows);
    const Limits<double> limits = limits_of(largest, 1, input.metric);
    const Pass pass(input, points, limits, {request.plan, false, false}, team);
    const auto search = std::make_unique<Search>(pass.packed(), request);
    pass.share([&](const Pass::Walk& walk) {
      const auto lister = std::make_unique<Lister>(*search);
      walk({[&](const Strip& strip) { lister->visit(strip); }});
    });
    listed = search->found.size();
  });
  return listed;
}

}  // namespace pairlens
