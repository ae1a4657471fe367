// Screens each strip against the reach of its rows and columns, and offers them what passes.
#include "core/nearest.hpp"

#include <random>

#include "core/neighbor_lists.hpp"
#include "core/strip_summer.hpp"

namespace pairlens {
namespace {

// In sorted data each new row would be the nearest so far.
Order shuffled(int64_t rows) {
  Order order = natural_order(rows);
  std::shuffle(order.begin(), order.end(), std::minstd_rand());
  return order;
}

class Search {
 public:
  Search(const Packed& packed, const NearestRequest& request)
      : packed_(packed), unreachable_(kStripColumns, -INFINITY) {
    for (size_t list = 0; list < request.lists.size(); ++list) {
      lists_.emplace_back(packed, request, list);
    }
    for (auto& reach : reach_) reach.resize(packed.first().codes.size());
    for (size_t position = 0; position < reach_[0].size(); ++position) update_reach(position);
  }

  struct Scratch {
    explicit Scratch(const Packed& packed) : summer(packed) {}
    StripSummer summer;
    alignas(64) StripOf<float> squares;
    alignas(64) StripOf<uint16_t> marks;
    // For each pair that passes the screen.
    uint16_t entries[kStripPairs + kCollectOverrun];
    float values[kStripPairs], halves[kStripPairs];
    double sums[kStripPairs];
  };

  void visit(const Strip& strip, Scratch& scratch) {
    packed_.points.kernel.squares(strip.input, scratch.squares);
    int count = 0;
    bool blurred = false;
    locks_.holding(strip, [&] {
      count = screen(strip, scratch);
      blurred = is_blurred(strip, scratch, count);
      for (int i = 0; i < count && !blurred; ++i) {
        const float square = scratch.values[i], half = scratch.halves[i];
        offer(strip, scratch.entries[i],
              [&](int32_t row) { return Candidate{square - half, square + half, row}; });
      }
    });
    if (!blurred) return;
    scratch.summer.sum(strip, scratch.entries, count, scratch.sums);
    locks_.holding(strip, [&] {
      for (int i = 0; i < count; ++i) {
        const double distance = distance_of(scratch.sums[i], packed_.points.metric);
        offer(strip, scratch.entries[i], [&](int32_t row) { return Neighbor{distance, row}; });
      }
    });
  }

  void finish(int64_t position) {
    for (NeighborLists& list : lists_) list.finish(position);
  }

 private:
  struct Pair {
    int64_t i, j;  // positions
    Kind kind;
  };

  Pair pair_at(const Strip& strip, unsigned entry) const {
    const int64_t i = strip.row + entry / kStripColumns, j = strip.column + entry % kStripColumns;
    const int32_t a = packed_.first().codes[i], b = packed_.second().codes[j];
    return {i, j, by_kind(a, b, kUnlabeled, kSame, kDifferent)};
  }

  int screen(const Strip& strip, Scratch& scratch) const {
    const Kernel& kernel = packed_.points.kernel;
    Reach rows, columns;
    for (int kind = 0; kind < kKinds; ++kind) {
      rows.of_kind[kind] = &reach_[kind][strip.row];
      columns.of_kind[kind] = strip.within ? &reach_[kind][strip.column] : unreachable_.data();
    }
    kernel.screen(strip.input, scratch.squares, packed_.slack, rows, columns, scratch.marks);
    strip.blank(scratch.marks, 0);
    const int count = kernel.collect(scratch.marks, strip.input.n_columns, scratch.entries);
    kernel.bands(strip.input, scratch.squares, packed_.slack, scratch.entries, count,
                 scratch.values, scratch.halves);
    return count;
  }

  // Whether many intervals straddle a reach, as on ties and in tight clusters. Summing the strip
  // at once is then far quicker than confirming its pairs one by one. Duplicates need neither.
  bool is_blurred(const Strip& strip, const Scratch& scratch, int count) const {
    const int many = kPanel * strip.n_columns / 16;
    if (packed_.on_grid || count < many) return false;
    constexpr int kStep = 7;
    int straddling = 0;
    for (int e = 0; e < count; e += kStep) {
      const auto [i, j, kind] = pair_at(strip, scratch.entries[e]);
      const float low = scratch.values[e] - scratch.halves[e];
      const float high = scratch.values[e] + scratch.halves[e];
      const auto straddles = [&](float reach) {
        return reach > 0 && low <= reach && reach <= high;
      };
      straddling += straddles(reach_[kind][i]) || (strip.within && straddles(reach_[kind][j]));
    }
    return straddling * kStep > many;
  }

  // To both ends of a pair, each time with the other's row.
  template <class Offer>
  void offer(const Strip& strip, unsigned entry, Offer offer_of) {
    const auto [i, j, kind] = pair_at(strip, entry);
    for (NeighborLists& list : lists_) {
      if (!(list.admits >> kind & 1)) continue;
      if (list.offer(i, offer_of(packed_.second().order[j]))) update_reach(i);
      if (strip.within && list.offer(j, offer_of(packed_.first().order[i]))) update_reach(j);
    }
  }

  void update_reach(int64_t position) {
    for (int kind = 0; kind < kKinds; ++kind) {
      float reach = -INFINITY;
      for (const NeighborLists& list : lists_) {
        if (list.admits >> kind & 1) reach = std::max(reach, list.reach[position]);
      }
      reach_[kind][position] = reach;
    }
  }

  const Packed& packed_;
  std::vector<NeighborLists> lists_;
  std::vector<float> reach_[kKinds];  // the largest over the lists that admit the kind
  const std::vector<float> unreachable_;
  StripLocks locks_;
};

}  // namespace

void find_nearest(const Input& input, const NearestRequest& request) {
  const double kept = double(input.first.rows) * double(std::min(request.k, input.second.rows));
  const double cycles = input.cycles() + kept * double(400 + input.first.width);
  Team::run(input.threads, cycles, input.poll, [&](Team& team) {
    const Points points(input, team);
    if (!points.first.rows || !points.second.rows) return;
    const Packed packed(input, points, shuffled(points.first.rows),
                        shuffled(points.within ? 0 : points.second.rows), {Rounding::int16}, team);
    const auto search = std::make_unique<Search>(packed, request);
    const Blocks blocks(packed, team.threads());
    team.share(blocks.count(), [&](Tasks& tasks) {
      const auto scratch = std::make_unique<Search::Scratch>(packed);
      for (int64_t task; tasks.take(task);) {
        packed.for_strips(blocks.rows(task), blocks.columns(task), team,
                          [&](const Strip& strip) { search->visit(strip, *scratch); });
      }
    });
    team.share_ranges(points.first.rows, 8, [&](int64_t begin, int64_t end) {
      for (int64_t position = begin; position < end; ++position) search->finish(position);
    });
  });
}

}  // namespace pairlens
