#include "core/jobs/nearest/finalists.hpp"

#include "core/exact/sweep.hpp"
#include "core/jobs/nearest/exhaustive.hpp"

namespace pairlens {
namespace {

constexpr int64_t kMostFinalists = 1 << 17;  // in a band of rows

// Prunes every list for the last time. Returns the positions in an order that brings together those
// with the same finalists: by the least of each of two hashes of them, as in Broder's MinHash.
Order choose_finalists(std::vector<NeighborLists>& lists, Team& team) {
  std::vector<std::pair<uint64_t, int32_t>> keyed(lists[0].order.size());
  team.share_ranges(int64_t(keyed.size()), 64, [&](int64_t begin, int64_t end) {
    NeighborLists::Scratch scratch;
    for (int64_t i = begin; i < end; ++i) {
      uint32_t first = UINT32_MAX, second = UINT32_MAX;
      for (NeighborLists& list : lists) {
        list.choose_finalists(i, scratch);
        list.for_pending(i, [&](uint32_t row) {
          first = std::min(first, (row + 1) * 0x9E3779B1u);
          second = std::min(second, (row + 1) * 0x85EBCA77u);
        });
      }
      keyed[i] = {uint64_t(first) << 32 | second, int32_t(i)};
    }
  });
  std::sort(keyed.begin(), keyed.end());
  Order order(keyed.size());
  for (size_t i = 0; i < keyed.size(); ++i) order[i] = keyed[i].second;
  return order;
}

}  // namespace

int64_t confirm_finalists(const Input& input, const Points& points, const NearestRequest& request,
                          std::vector<NeighborLists>& lists, Team& team) {
  const Order order = choose_finalists(lists, team);
  const int64_t n = points.first.rows;
  const int64_t height =
      std::min({Sweep::band_rows(points), 1 + kMostFinalists / request.k / int64_t(lists.size()),
                1 + n / (8 * team.threads())});
  std::vector<int32_t> short_rows;
  std::mutex listing;
  team.share((n + height - 1) / height, [&](Tasks& tasks) {
    NeighborLists::Scratch scratch;
    Sweep sweep(points);
    std::vector<RowPair> pairs;
    for (int64_t task; tasks.take(task); pairs.clear()) {
      const int64_t begin = task * height, end = std::min(n, begin + height);
      for (int64_t i = begin; i < end; ++i) {
        for (NeighborLists& list : lists) list.append_pairs(order[i], pairs);
      }
      const double* sums = sweep.sum(pairs);
      for (int64_t i = begin; i < end; ++i) {
        bool fell_short = false;
        for (NeighborLists& list : lists) {
          sums += list.confirm(order[i], sums, scratch);
          fell_short |= list.fell_short(order[i]);
        }
        if (!fell_short) continue;
        const std::scoped_lock lock(listing);
        short_rows.push_back(lists[0].order[order[i]]);
      }
    }
  });
  search_exhaustively(input, points, request, short_rows, false, team);
  return int64_t(short_rows.size());
}

}  // namespace pairlens
