// Rechecks the pairs that a screen leaves, and lists those within their row's radius.
#include "core/jobs/within.hpp"

#include <utility>

#include "core/exact/recheck.hpp"
#include "core/plan/pass.hpp"
#include "core/runtime/appender.hpp"
#include "core/runtime/forest.hpp"

namespace pairlens {
namespace {

// What the threads share. Nodes of the forest are rows, those of a second set after the first.
struct Search {
  Search(const Points& points, const WithinRequest& request)
      : points(points),
        request(request),
        second_node(points.within ? 0 : uint32_t(points.first.rows)),
        forest(request.spanning ? second_node + points.second.rows : 0),
        found(request.pairs, request.room) {}

  const Points& points;
  const WithinRequest& request;
  const uint32_t second_node;
  Forest forest;
  Appender<ClosePair> found;
};

// One thread's part.
class Lister {
 public:
  explicit Lister(Search& search)
      : search_(search), spanning_(search.request.spanning), recheck_(search.points) {}

  bool is_needless(const Patch& patch) {
    return search_.found.is_full() || (spanning_ && is_one_group(patch));
  }

  void take(Shortlist list) {
    if (search_.found.is_full()) return;
    if (spanning_) {
      list.keep_if([&](RowPair pair) { return root(pair.first) != other_root(pair.second); });
      list.is_tight = false;  // an estimate can show that two rows are to be joined
    }
    n_listed_ = 0;
    const Metric metric = search_.points.metric;
    const double* radii = search_.request.radii;
    recheck_.settle(
        list,
        [&](int, uint16_t entry, double sum, double half) {
          const RowPair pair = list.pair(entry);
          if (sum > half && distance_of(sum - half, metric) > radii[pair.first]) return true;
          if (!spanning_ || !(distance_of(sum + half, metric) <= radii[pair.first])) return false;
          add(pair, 0);
          return true;
        },
        [&](int, uint16_t entry, double sum) {
          const RowPair pair = list.pair(entry);
          const double distance = distance_of(sum, metric);
          if (distance <= radii[pair.first]) add(pair, distance);
        });
    search_.found.append(listed_, n_listed_);
  }

 private:
  void add(RowPair pair, double distance) {
    auto [first, second] = pair;
    if (spanning_ && !search_.forest.join(root(first), other_root(second))) return;
    if (search_.points.within && second < first) std::swap(first, second);
    listed_[n_listed_++] = {first, second, spanning_ ? 0 : distance};
  }

  // Among many copies of one row, most patches have nothing left to join.
  bool is_one_group(const Patch& patch) {
    const uint32_t group = root(patch.rows[0]);
    for (int j = patch.n_columns; j--;) {
      if (other_root(patch.columns[j]) != group) return false;
    }
    return std::all_of(patch.rows, patch.rows + patch.n_rows,
                       [&](int32_t row) { return root(row) == group; });
  }

  uint32_t root(int32_t row) { return search_.forest.root(uint32_t(row)); }
  uint32_t other_root(int32_t row) { return search_.forest.root(search_.second_node + row); }

  Search& search_;
  const bool spanning_;
  Recheck recheck_;
  ClosePair listed_[kStripPairs];
  int n_listed_ = 0;
};

}  // namespace

int64_t list_within(const Input& input, const WithinRequest& request) {
  int64_t listed = 0;
  Team::run(input.threads, input.cycles(), input.poll, [&](Team& team) {
    Points points(input);
    const int64_t n = points.first.rows;
    if (!n || !points.second.rows) return points.check(team);
    const auto [least, most] = std::minmax_element(request.radii, request.radii + n);
    std::vector<std::atomic<double>> reaches(*least < *most ? n : 0);
    for (size_t row = 0; row < reaches.size(); ++row)
      reaches[row] = limit_of(request.radii[row], input.metric);
    const Wants wants = {
        request.plan, {limit_of(*most, input.metric), reaches.empty() ? nullptr : reaches.data()}};
    const Pass pass(input, points, wants, team);
    const auto search = std::make_unique<Search>(points, request);
    pass.share([&](const Pass::TakeShare& take_share) {
      const auto lister = std::make_unique<Lister>(*search);
      take_share({{[&](Shortlist list) { lister->take(list); },
                   [&](const Patch& patch) { return lister->is_needless(patch); }}});
    });
    listed = search->found.size();
  });
  return listed;
}

}  // namespace pairlens
