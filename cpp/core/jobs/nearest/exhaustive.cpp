#include "core/jobs/nearest/exhaustive.hpp"

#include "core/exact/panel_summer.hpp"
#include "core/exact/sorting.hpp"

namespace pairlens {
namespace {

// One thread's part: a panel of rows at a time.
class PanelSearch {
 public:
  PanelSearch(const Input& input, const Points& points, const NearestRequest& request)
      : input_(input), request_(request), summer_(points), kept_(kPanel * request.lists.size()) {}

  void search(const int32_t* rows, int n_rows, const Team& team) {
    for (Kept& kept : kept_) kept.neighbors.clear(), kept.reach = HUGE_VAL;
    int32_t columns[kStripColumns];
    for (int64_t first = 0; first < input_.second.rows && !team.stopped(); first += kStripColumns) {
      const int n_columns = int(std::min<int64_t>(kStripColumns, input_.second.rows - first));
      std::iota(columns, columns + n_columns, int32_t(first));
      summer_.sum({rows, columns, n_rows, n_columns});
      for_lists(n_rows, [&](size_t list, int r, Kept& kept) {
        keep(request_.lists[list], r, rows[r], columns, n_columns, kept);
      });
    }
    for_lists(n_rows, [&](size_t list, int r, Kept& kept) {
      sorter_.sort(kept.neighbors.data(), int64_t(kept.neighbors.size()));
      request_.write((list * input_.first.rows + rows[r]) * request_.k, kept.neighbors);
    });
  }

 private:
  struct Kept {
    std::vector<Neighbor> neighbors;
    double reach;
  };

  template <class Visit>
  void for_lists(int n_rows, Visit visit) {
    for (size_t list = 0; list < request_.lists.size(); ++list) {
      for (int r = 0; r < n_rows; ++r) visit(list, r, kept_[list * kPanel + r]);
    }
  }

  void keep(unsigned admits, int r, int32_t row, const int32_t* columns, int count, Kept& kept) {
    Neighbor found[kStripColumns];
    int n_found = 0;
    const int32_t code = input_.first_codes[row], itself = input_.within ? row : -1;
    for (int j = 0; j < count; ++j) {
      const int32_t other = columns[j];
      const Kind kind = by_kind(code, input_.second_codes[other], kUnlabeled, kSame, kDifferent);
      const double distance = distance_of(summer_.sums[j][r], input_.metric);
      found[n_found] = {distance, other};
      n_found += (admits >> kind) & (other != itself) & (distance <= kept.reach);
    }
    std::vector<Neighbor>& neighbors = kept.neighbors;
    neighbors.insert(neighbors.end(), found, found + n_found);
    if (int64_t(neighbors.size()) < 4 * request_.k) return;
    std::nth_element(neighbors.begin(), neighbors.begin() + request_.k - 1, neighbors.end(),
                     precedes);
    neighbors.resize(request_.k);
    kept.reach = neighbors.back().distance;
  }

  const Input& input_;
  const NearestRequest& request_;
  PanelSummer summer_;
  NearestFirst<Neighbor> sorter_;
  std::vector<Kept> kept_;  // [list][row of the panel]
};

}  // namespace

void search_exhaustively(const Input& input, const Points& points, const NearestRequest& request,
                         const std::vector<int32_t>& rows, bool reports_progress, Team& team) {
  const int64_t count = int64_t(rows.size());
  if (!count) return;
  const int64_t pairs_a_row = input.within ? (input.second.rows - 1) / 2 : input.second.rows;
  team.share(round_up(count, kPanel) / kPanel, [&](Tasks& tasks) {
    const auto panel = std::make_unique<PanelSearch>(input, points, request);
    for (int64_t task; tasks.take(task);) {
      const int n_rows = int(std::min<int64_t>(kPanel, count - task * kPanel));
      panel->search(&rows[task * kPanel], n_rows, team);
      if (reports_progress) team.report(n_rows * pairs_a_row);
    }
  });
}

}  // namespace pairlens
