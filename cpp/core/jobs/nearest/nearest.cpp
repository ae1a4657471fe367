// Chooses a route, and takes it.
#include "core/jobs/nearest/nearest.hpp"

#include "core/jobs/nearest/exhaustive.hpp"
#include "core/jobs/nearest/finalists.hpp"
#include "core/jobs/nearest/shortlist_search.hpp"
#include "core/jobs/nearest/strip_search.hpp"
#include "core/plan/pass.hpp"

namespace pairlens {
namespace {

// From this share of the rows, summing every pair in dense panels is quicker than screening and
// then summing the scattered pairs that pass. Set on ResNet-18 features and MiniLM embeddings.
constexpr double kShareWorthExhausting = 0.3;
// Of the pairs: the most that are estimated to foresee the reaches.
constexpr double kShareToForesee = 1.5e-3;

// Seeds are the rows that lie nearest in the sketch. A few spare ones make up for its errors.
int64_t seeds_for(int64_t k) { return k + k / 4 + 2; }

bool is_exhaustive(const Input& input, const NearestRequest& request) {
  if (!input.first.rows || !input.second.rows) return true;
  if (request.route != Route::automatic) return request.route == Route::exhaustive;
  const auto admits_others = [](unsigned list) { return list >> kDifferent & 1; };
  const auto lists = std::count_if(request.lists.begin(), request.lists.end(), admits_others);
  const double panels = double(round_up(input.first.rows, kPanel)) / double(input.first.rows);
  return double(request.k * lists) >= kShareWorthExhausting * panels * double(input.second.rows);
}

// A row's k-th nearest of all is about its r-th nearest of a share r / k of them. If that share is
// too large to search, these reaches are too long, which can only cost time.
std::vector<double> foresee_reaches(const Input& input, const Points& points,
                                    const NearestRequest& request, const Order& rows, Team& team) {
  // Without seeds, a reach is several times too long for most of the pass.
  const bool is_seeded =
      request.lists == std::vector{kEveryKind} && seeds_for(request.k) <= Seeder::kMostSeeds;
  const double n = double(points.second.rows), k = double(request.k) * (is_seeded ? 1 : 4);
  const double affordable = std::max(kShareToForesee * input.pairs() / double(rows.size()), 256.0);
  const int64_t count = int64_t(std::min({n, affordable, std::max(256.0, 2 * n / k)}));
  const int64_t rank = std::clamp<int64_t>(std::llround(k * double(count) / n), 1, count + 1),
                n_rows = int64_t(rows.size());
  std::vector<double> sums(count * n_rows), reaches(n_rows), admitted;
  const auto partner = [&](int64_t j) { return sampled(j, points.second.rows); };
  team.share_ranges(count, 128, [&](int64_t begin, int64_t end) {
    std::vector<RowPair> pairs(n_rows);
    for (int64_t j = begin; j < end; ++j) {
      for (int64_t i = 0; i < n_rows; ++i) pairs[i] = {rows[i], partner(j)};
      points.kernel.estimate(points.first, points.second, pairs.data(), int(n_rows),
                             &sums[j * n_rows]);
    }
  });
  const EstimateBand band(points);
  for (int64_t i = 0; i < n_rows; ++i) {
    const int32_t code = input.first_codes[rows[i]];
    for (const unsigned admits : request.lists) {
      if (!can_fill(admits, code)) continue;
      admitted.assign(rank, HUGE_VAL);
      for (int64_t j = 0; j < count; ++j) {
        const Kind kind =
            by_kind(code, input.second_codes[partner(j)], kUnlabeled, kSame, kDifferent);
        const double estimate = sums[j * n_rows + i];
        const double sum = estimate + band.half_width(estimate, {rows[i], partner(j)});
        if (!(admits >> kind & 1) || !(sum < admitted[0]) ||
            (input.within && partner(j) == rows[i]))
          continue;
        std::pop_heap(admitted.begin(), admitted.end());
        admitted.back() = sum;
        std::push_heap(admitted.begin(), admitted.end());
      }
      reaches[i] = std::max(reaches[i], admitted[0]);
    }
  }
  return reaches;
}

int64_t search_strips(const Input& input, const Pass& pass, const NearestRequest& request,
                      Team& team) {
  const Packed& packed = pass.packed();
  const auto search = std::make_unique<StripSearch>(packed, request);
  pass.share([&](const Pass::TakeShare& take_share) {
    const auto scratch = std::make_unique<StripSearch::Scratch>(packed);
    alignas(64) StripOf<float> squares;
    const auto visit = [&](const Strip& strip) {
      packed.points.kernel.squares(strip.input, squares);
      search->visit(strip, squares, *scratch);
    };
    take_share({{}, visit});
  });
  return confirm_finalists(input, packed.points, request, search->lists, team);
}

int64_t search(const Input& input, Points& points, const NearestRequest& request, Team& team) {
  std::vector<std::atomic<double>> reaches(points.first.rows);
  Wants wants = {request.plan, {HUGE_VAL, reaches.data(), input.within}};
  wants.final_reaches = [&](const Order& rows) {
    return foresee_reaches(input, points, request, rows, team);
  };
  wants.pairs_a_row = request.k * int64_t(request.lists.size());
  // The rows of a small class have no reach, and a sample could miss them.
  const bool has_own_class = std::count(request.lists.begin(), request.lists.end(), 1u << kSame);
  if (has_own_class && wants.plan.filter == Filter::automatic && !is_unfiltered(points, wants.plan))
    wants.plan.filter = Filter::int16;
  auto pass = std::make_unique<Pass>(input, points, wants, team);
  if (pass->has_strips()) return search_strips(input, *pass, request, team);

  ShortlistSearch search(input, points, request, reaches.data());
  pass->seed(seeds_for(request.k), [&](int32_t row, const int32_t* others, int count) {
    search.take_seeds(row, others, count);
  });
  pass->share([&](const Pass::TakeShare& take_share) {
    const auto scratch = std::make_unique<ShortlistSearch::Scratch>(points);
    take_share({{[&](Shortlist list) { search.take(list, *scratch); }}});
  });
  pass.reset();  // before the output's pages are touched
  return confirm_finalists(input, points, request, search.lists, team);
}

}  // namespace

int64_t find_nearest(const Input& input, const NearestRequest& request) {
  const double kept = double(input.first.rows) * double(std::min(request.k, input.second.rows));
  const double cycles = input.cycles() + kept * double(100 + input.first.width);
  int64_t exhausted = input.first.rows;
  Team::run(input.threads, cycles, input.poll, [&](Team& team) {
    Points points(input);
    if (is_exhaustive(input, request)) {
      points.check(team);
      search_exhaustively(input, points, request, natural_order(points.first.rows), true, team);
    } else {
      exhausted = search(input, points, request, team);
    }
  });
  return exhausted;
}

}  // namespace pairlens
