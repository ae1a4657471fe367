// Takes the queries in bands: measures a band's positives by the definition, and then passes the
// gallery by, counting the negatives between them.
#include "core/jobs/ranks/ranks.hpp"

#include <cmath>

#include "core/jobs/ranks/ladder.hpp"
#include "core/plan/pass.hpp"

namespace pairlens {
namespace {

// Enough queries to reuse the gallery's columns from the cache.
constexpr int kBandRows = 4 * kPanel;
// With more positives a query, int16 leaves so many negatives in doubt that float32 is quicker.
// Set on ResNet-18 features of CIFAR-10, and sentence embeddings of Banking77.
constexpr int64_t kPositivesWorthFloats = 300;
// Among very many positives even float32 leaves doubts. Once one pair in this many is in doubt, it
// is quicker to measure whole strips. Set on 400,000 Gaussian rows of width 128, in ten classes.
constexpr int64_t kPairsForADoubt = 12;

// One thread's part. Both sets are in the order of their labels.
class Ranker {
 public:
  Ranker(const Packed& packed, const RanksRequest& request, Team& team)
      : packed_(packed), request_(request), team_(team), scratch_(packed) {}

  void measure(Range band) {
    const int32_t* codes = packed_.first().codes.data();
    for (int64_t row = band.begin; row < band.end; row += kPanel) {
      const Range rows = {row, std::min(row + kPanel, band.end)};
      const Range columns = {class_range(codes[row]).begin / kColumnStep * kColumnStep,
                             class_range(codes[rows.end - 1]).end};
      packed_.for_strips(rows, columns, team_, [&](const Strip& strip) { measure(strip); });
    }
  }

  void count(Range band) {
    for (int i = 0; i < kBandRows; ++i) {
      reaches_[i] = -INFINITY;
      if (i >= band.size()) continue;
      const int32_t query = packed_.first().order[band.begin + i];
      if (!n_positives(query)) continue;
      ladders_[i].reset(packed_, query, request_.first_row, positives_of(query), tied_of(query),
                        n_positives(query), scratch_);
      reaches_[i] = ladders_[i].reach();
    }
    const Range labeled = {class_range(-1).end / kColumnStep * kColumnStep,
                           packed_.second().rows()};
    packed_.for_strips(band, labeled, team_,
                       [&](const Strip& strip) { count(strip, int(strip.row - band.begin)); });
    team_.report(band.size() * labeled.size());
    for (int i = 0; i < band.size(); ++i) {
      const int32_t query = packed_.first().order[band.begin + i];
      if (!n_positives(query)) continue;
      flush(i);
      ladders_[i].finish();
      if (request_.tied) write_figures(query);
    }
  }

 private:
  Positive* positives_of(int32_t query) const {
    return request_.positives + request_.starts[query];
  }
  int32_t n_positives(int32_t query) const {
    return int32_t(request_.starts[query + 1] - request_.starts[query]);
  }

  int32_t* tied_of(int32_t query) const {
    return request_.tied ? request_.tied + request_.starts[query] : nullptr;
  }

  void write_figures(int32_t query) {
    const Positive* positives = positives_of(query);
    const int32_t *tied = tied_of(query), count = n_positives(query);
    Figures figures(request_.figures, query, count);
    int64_t before = 0;
    for (int32_t start = 0, end = 0; start < count; start = end) {
      while (++end < count && positives[end].distance == positives[start].distance) continue;
      const int64_t equal = end - start, size = equal + tied[start];
      before += positives[start].ahead;
      figures.add({before, size, equal, double(equal)});
      before += size;
    }
    figures.finish();
  }

  Range class_range(int32_t code) const {
    const int32_t* codes = packed_.second().codes.data();
    const auto [begin, end] = std::equal_range(codes, codes + packed_.second().rows(), code);
    return {begin - codes, end - codes};
  }

  // The columns of a strip that have this label.
  static std::pair<int, int> columns_with(const Strip& strip, int32_t code) {
    const int32_t* codes = strip.input.columns.codes;
    if (code < codes[0] || code > codes[strip.n_columns - 1]) return {0, 0};
    const auto [begin, end] = std::equal_range(codes, codes + strip.n_columns, code);
    return {int(begin - codes), int(end - codes)};
  }

  void measure(const Strip& strip) {
    const Patch patch = packed_.patch_of(strip);
    int count = 0;
    for (int r = 0; r < strip.n_rows; ++r) {
      if (strip.input.rows.codes[r] < 0) continue;
      const auto [begin, end] = columns_with(strip, strip.input.rows.codes[r]);
      for (int entry = r * kStripColumns + begin; entry < r * kStripColumns + end; ++entry) {
        const auto [query, row] = patch.pair(entry);
        entries_[count] = uint16_t(entry);
        count += request_.groups[0][query] != request_.groups[1][row];
      }
    }
    const double* sums = scratch_.recheck.sums({entries_, count, patch});
    for (int e = 0; e < count; ++e) {
      const auto [query, row] = patch.pair(entries_[e]);
      if (request_.filled[query] == request_.starts[query + 1]) {
        throw std::logic_error("a query has more positives than were allowed for");
      }
      request_.positives[request_.filled[query]++] = {distance_of(sums[e], packed_.points.metric),
                                                      request_.first_row + row, 0};
    }
  }

  void count(const Strip& strip, int top) {
    // Where the strip holds one class alone, as in large classes, it has no negative.
    const int32_t *mine = strip.input.rows.codes, *theirs = strip.input.columns.codes;
    if (mine[0] == theirs[strip.n_columns - 1] && theirs[0] == mine[strip.n_rows - 1]) return;
    if (strip.is_unlabeled()) return;
    if (is_unfiltered()) return count_unfiltered(strip, top);
    n_screened_ += strip.n_rows * strip.n_columns;
    const Kernel& kernel = packed_.points.kernel;
    kernel.squares(strip.input, squares_);
    strip.blank(squares_, INFINITY);
    for (int r = 0; r < strip.n_rows; ++r) {
      for (const int32_t code : {-1, mine[r]}) {
        const auto [begin, end] = columns_with(strip, code);
        std::fill(squares_[r] + begin, squares_[r] + end, INFINITY);
      }
    }
    kernel.gather(strip.input, squares_, Ladder::slack_of(packed_), reaches_ + top,
                  int32_t(strip.column), listed_.of + top);
    for (int i = top; i < top + strip.n_rows; ++i) {
      if (listed_.of[i].count > Ladder::kMostAtOnce - kStripColumns) flush(i);
    }
  }

  bool is_unfiltered() const {
    if (request_.filter != Filter::automatic)
      return request_.tied && request_.filter == Filter::none;
    return request_.tied && n_doubts_ * kPairsForADoubt > n_screened_;
  }

  void count_unfiltered(const Strip& strip, int top) {
    const int32_t *mine = strip.input.rows.codes, *theirs = strip.input.columns.codes;
    int count = 0, ends[kPanel];
    for (int r = 0; r < strip.n_rows; ends[r++] = count) {
      if (reaches_[top + r] < 0) continue;
      for (int j = 0; j < strip.n_columns; ++j) {
        entries_[count] = uint16_t(r * kStripColumns + j);
        count += theirs[j] >= 0 && theirs[j] != mine[r];
      }
    }
    const double* sums = scratch_.recheck.sums({entries_, count, packed_.patch_of(strip)});
    for (int r = 0, e = 0; r < strip.n_rows; ++r) {
      for (; e < ends[r]; ++e)
        measured_[top + r].push_back(distance_of(sums[e], packed_.points.metric));
    }
    // Only now, since a flush overwrites the sums. As many negatives as a ladder has rungs repay
    // reading it back into the cache.
    for (int i = top; i < top + strip.n_rows; ++i) {
      if (int64_t(measured_[i].size()) > ladders_[i].size() + kStripColumns) flush(i);
    }
  }

  void flush(int i) {
    n_doubts_ += ladders_[i].count(listed_.of[i], scratch_);
    ladders_[i].count_measured(measured_[i], scratch_);
    listed_.of[i].count = 0, measured_[i].clear();
  }

  const Packed& packed_;
  const RanksRequest& request_;
  Team& team_;

  uint16_t entries_[kStripPairs];

  alignas(64) StripOf<float> squares_;
  Ladder::Scratch scratch_;
  // For each query of the band.
  Ladder ladders_[kBandRows];
  float reaches_[kBandRows];
  CandidateLists<kBandRows, Ladder::kMostAtOnce> listed_;
  std::vector<double> measured_[kBandRows];  // in place of those, without the filter

  int64_t n_screened_ = 0, n_doubts_ = 0;
};

}  // namespace

void rank_positives(const Input& input, const RanksRequest& request) {
  const int64_t n = input.first.rows, n_positives = request.starts[n] - request.starts[0];
  const bool floats = request.filter == Filter::float32 ||
                      (request.filter != Filter::int16 && n_positives > kPositivesWorthFloats * n);
  const Rounding rounding = !request.count ? Rounding::none
                            : floats       ? Rounding::float32
                                           : Rounding::int16;
  const double cycles = 2 * input.cycles() + double(n_positives) * double(100 + input.first.width);
  Team::run(input.threads, cycles, input.poll, [&](Team& team) {
    Points points(input, team);
    if (!n || !points.second.rows) return;
    const Pass pass(input, points, rounding, false, team);
    const int64_t height = n < 4 * kBandRows * team.threads() ? kPanel : kBandRows;
    pass.share_bands(height, [&](const Pass::TakeBands& take_bands) {
      const auto ranker = std::make_unique<Ranker>(pass.packed(), request, team);
      take_bands([&](Range band) {
        if (request.measure) ranker->measure(band);
        if (request.count && !team.stopped()) ranker->count(band);
      });
    });
  });
}

}  // namespace pairlens
