#include "core/plan/cells.hpp"

#include <cmath>

#include <utility>

namespace pairlens {

Cells::Cells(const Points& points, Sketch& sketch, const Reaches& reaches, const CellPlan& plan,
             Team& team)
    : sketch_(sketch),
      reaches_(reaches),
      within_(points.within),
      usual_reach_(reaches.both_ends ? std::min(sketch.reach_of(plan.usual_reach), 1.0 * kKeyOrigin)
                                     : 0),
      centers_(sketch, {0, sketch.n_records}, plan.n_cells, plan.rows_each, team),
      positions_(natural_order(std::max(points.first.rows, points.second.rows))) {
  sides_[0] = arrange(sketch, 0, points.first.rows, team);
  if (!within_) sides_[1] = arrange(sketch, 1, points.second.rows, team);

  list_meetings(team.threads());
}

Cells::Side Cells::arrange(Sketch& sketch, int set, int64_t n_rows, Team& team) const {
  const auto [cells, scores] =
      centers_.place(set ? sketch.second() : sketch.first(), natural_order(n_rows), team);
  Order order = order_by(cells.data(), n_rows);
  Side side;
  for (int64_t begin = 0, end = 0; begin < n_rows; begin = end) {
    const int32_t center = cells[order[begin]];
    while (end < n_rows && cells[order[end]] == center) ++end;
    const int64_t n_pieces = (end - begin + kLargestPiece - 1) / kLargestPiece;
    const int64_t step = round_up((end - begin + n_pieces - 1) / n_pieces, kPanel);
    for (int64_t start = begin; start < end; start += step) {
      side.pieces.push_back({center, int32_t(start), int32_t(std::min(step, end - start))});
    }
  }
  side.scores.resize(n_rows + kPanel);
  for (int64_t i = 0; i < n_rows; ++i) side.scores[i] = scores[order[i]];
  sketch.reorder(set, std::move(order), team);
  return side;
}

std::vector<Cells::Piece> Cells::nearest_to(Piece piece, int most) const {
  std::vector<std::pair<double, Piece>> others;
  for (const Piece other : pieces(1)) {
    const bool is_itself = within_ && other.begin == piece.begin;
    others.push_back({is_itself ? -1 : centers_.distance(piece.center, other.center), other});
  }
  std::vector<Piece> nearest(std::min<size_t>(most, others.size()));
  std::partial_sort(others.begin(), others.begin() + nearest.size(), others.end(),
                    [](const auto& a, const auto& b) { return a.first < b.first; });
  for (size_t i = 0; i < nearest.size(); ++i) nearest[i] = others[i].second;
  return nearest;
}

// The pieces are in no order of place, so that the pace of the first tasks is that of all.
void Cells::list_meetings(int threads) {
  const auto groups = [&](int set) {
    return int32_t((side(set).pieces.size() + group_size_ - 1) / group_size_);
  };
  // Enough tasks that the threads finish together.
  while (group_size_ > 1 && int64_t(groups(0)) * groups(1) < (within_ ? 48 : 24) * (threads - 1))
    group_size_ /= 2;
  for (int32_t a = 0; a < groups(0); ++a) {
    for (int32_t b = within_ ? a : 0; b < groups(1); ++b) meetings_.push_back({a, b});
  }
}

Range Cells::group(int set, int index) const {
  const int64_t begin = int64_t(index) * group_size_;
  return {begin, std::min<int64_t>(begin + group_size_, side(set).pieces.size())};
}

int64_t Cells::pairs_of(int a, int b) const {
  const int64_t mine = side(0).pieces[a].size, theirs = side(1).pieces[b].size;
  return within_ && a == b ? mine * (mine - 1) / 2 : mine * theirs;
}

// Each row's key where its margin is zero. The shares of two rows add up to at least their reach.
void Cells::find_origins(int set, int32_t begin, int count, float* origins) const {
  const auto origin_of = [&](int32_t row) {
    const double reach =
        std::max(sketch_.reach_of(reaches_.at(row)), usual_reach_) - usual_reach_ / 2;
    const double share = reach + sketch_.whole_slack() / 2;
    return float(kKeyOrigin - 1 - kKeysAUnit * std::min(share, 1.0 * kKeyOrigin));
  };
  if (set == 1 && !reaches_.both_ends) {
    std::fill_n(origins, count, float(kKeyOrigin - 1 - kKeysAUnit * sketch_.whole_slack() / 2));
  } else if (!reaches_.of_rows) {
    std::fill_n(origins, count, origin_of(0));
  } else {
    for (int i = 0; i < count; ++i) origins[i] = origin_of(sketch_.row_at(0, begin + i));
  }
}

// A piece's keys to the plane between it and another.
struct Cells::Walker::Keyed {
  Piece piece;
  const uint16_t* keys;
  int least;
};

Cells::Walker::Walker(const Cells& cells, ListScreen& screen, Team& team)
    : cells_(cells),
      screen_(screen),
      team_(team),
      panels_(allocate_panels(cells.sketch_.shape.whole)),
      my_keys_(allocate<uint16_t>(kPanel * kLargestPiece)),
      their_keys_(allocate<uint16_t>(kPanel * kPanel * (kLargestPiece + kPanel))) {}

void Cells::Walker::Levelled::sort(const Kernel& kernel, const Keyed& keyed, int span) {
  int32_t listed[kLargestPiece + kPanel];
  const int n = count = kernel.levels(keyed.keys, keyed.piece.size, keyed.least, span, listed);
  int32_t sizes[kLevels] = {};
  for (int i = 0; i < n; ++i) ++sizes[listed[i] >> 16];
  std::exclusive_scan(sizes, sizes + kLevels, ends, 0);
  for (int i = 0, begin = keyed.piece.begin; i < n; ++i)
    positions[ends[listed[i] >> 16]++] = begin + (listed[i] & 0xffff);
}

void Cells::Walker::walk(int64_t task) {
  meet_groups(cells_.meetings_[task].first, cells_.meetings_[task].second);
  meet_waiting(nullptr);
}

void Cells::Walker::meet_whole(int a, int b) {
  const Side &first = cells_.side(0), &second = cells_.side(1);
  const Piece mine = first.pieces[a], theirs = second.pieces[b];
  screen_.meet(Stairs{&cells_.positions_[mine.begin], &cells_.positions_[theirs.begin], mine.size,
                      theirs.size, cells_.within_ && a == b ? 1 : Stairs::kEveryColumn});
}

// One reading of a row gives its margins to all pieces of the other group.
void Cells::Walker::meet_groups(int first_group, int second_group) {
  const Side &first = cells_.side(0), &second = cells_.side(1);
  const Range mine = cells_.group(0, first_group), theirs = cells_.group(1, second_group);
  float scales[kPanel][kPanel];
  for (int i = 0; i < mine.size(); ++i) {
    for (int j = 0; j < theirs.size(); ++j) {
      const double gap = cells_.centers_.distance(first.pieces[mine.begin + i].center,
                                                  second.pieces[theirs.begin + j].center);
      scales[i][j] = gap > 0 ? float(kKeysAUnit / gap) : 0;
    }
  }
  const auto their_keys = [&](int j) {
    return &their_keys_[(second.pieces[theirs.begin + j].begin - second.pieces[theirs.begin].begin +
                         j * kPanel) *
                        kPanel];
  };
  int my_least[kPanel], their_least[kPanel][kPanel];
  for (int j = 0; j < theirs.size(); ++j) {
    find_keys(1, int(theirs.begin + j), mine, &scales[0][j], kPanel, their_keys(j), their_least[j]);
  }
  for (int i = 0, a = int(mine.begin); a < mine.end && !team_.stopped(); ++i, ++a) {
    find_keys(0, a, theirs, scales[i], 1, my_keys_.get(), my_least);
    int64_t pairs = 0;
    for (int j = 0, b = int(theirs.begin); b < theirs.end; ++j, ++b) {
      if (cells_.within_ && b < a) continue;
      pairs += cells_.pairs_of(a, b);
      const Piece rows = first.pieces[a], columns = second.pieces[b];
      if (rows.center == columns.center) {
        meet_whole(a, b);
      } else {
        meet_near_plane({rows, &my_keys_[j * rows.padded()], my_least[j]},
                        {columns, their_keys(j) + i * columns.padded(), their_least[j][i]});
      }
    }
    team_.report(pairs);
  }
}

// Writes keys[other][position of the piece, padded], and the least for each other.
void Cells::Walker::find_keys(int set, int index, Range others, const float* scales, int step,
                              uint16_t* keys, int* least) {
  constexpr int kStep = 32, kAhead = 128;  // rows: a few are fetched at each step
  const Sketch& sketch = cells_.sketch_;
  const Side& side = cells_.side(set);
  const Piece piece = side.pieces[index];
  const int n_others = int(others.size()), whole = sketch.shape.whole;
  int32_t centers[kPanel] = {};
  for (int i = 0; i < n_others; ++i)
    centers[i] = cells_.side(1 - set).pieces[others.begin + i].center;
  std::fill_n(least, n_others, UINT16_MAX);
  const Records records = set ? sketch.second() : sketch.first();
  for (int64_t left = 0; left < piece.size; left += kStep) {
    const int count = int(std::min<int64_t>(kStep, piece.size - left));
    const int32_t* rows = &cells_.positions_[piece.begin + left];
    alignas(64) float origins[kStep] = {};
    cells_.find_origins(set, rows[0], count, origins);
    sketch.kernel.transpose(records, rows, count, whole, panels_.get());
    prefetch(records.data + (rows[0] + kAhead) * records.stride, kStep * records.stride);
    sketch.kernel.scores(
        {cells_.centers_.records(), centers, n_others, panels_.get(), count, whole}, scores_);
    for (int i = 0; i < n_others; ++i) {
      least[i] = std::min(
          least[i], sketch.kernel.keys(scores_[i], &side.scores[piece.begin + left], origins,
                                       scales[i * step], count, keys + i * piece.padded() + left));
    }
  }
}

// A pair within reach has keys that add up to at most twice their origin, and so levels that add up
// to less than kLevels.
void Cells::Walker::meet_near_plane(const Keyed& mine, const Keyed& theirs) {
  const int span = 2 * kKeyOrigin - mine.least - theirs.least;
  if (span < 0) return;
  auto& [rows, columns] = sorted_[waiting_ == sorted_];
  rows.sort(cells_.sketch_.kernel, mine, span);
  columns.sort(cells_.sketch_.kernel, theirs, span);
  meet_waiting(&sorted_[waiting_ == sorted_]);
}

// Each meeting waits for the next to be sorted, and so can fetch its columns.
void Cells::Walker::meet_waiting(const Sorted* next) {
  const Sorted* waiting = std::exchange(waiting_, next);
  if (!waiting) return;
  const auto& [rows, columns] = *waiting;
  int32_t ends[kLargestPiece / kPanel];
  for (int top = 0, level = 0; top < rows.count; top += kPanel) {
    while (rows.ends[level] <= top) ++level;
    ends[top / kPanel] = columns.ends[kLevels - 1 - level];
  }
  screen_.meet({rows.positions, columns.positions, rows.count, columns.count, Stairs::kEveryColumn,
                ends, next ? next->columns.positions : nullptr, next ? next->columns.count : 0});
}

}  // namespace pairlens
