// Chooses a route, and takes it.
#include "core/jobs/nearest/nearest.hpp"

#include "core/jobs/nearest/exhaustive.hpp"
#include "core/jobs/nearest/neighbor_search.hpp"
#include "core/plan/pass.hpp"

namespace pairlens {
namespace {

// From this share of the rows, summing every pair in dense panels is quicker than screening and
// then summing the scattered pairs that pass. Set on ResNet-18 features and MiniLM embeddings.
constexpr double kShareWorthExhausting = 0.3;

bool is_exhaustive(const Input& input, const NearestRequest& request) {
  if (!input.first.rows || !input.second.rows) return true;
  if (request.route != Route::automatic) return request.route == Route::exhaustive;
  const auto admits_others = [](unsigned list) { return list >> kDifferent & 1; };
  const auto lists = std::count_if(request.lists.begin(), request.lists.end(), admits_others);
  const double panels = double(round_up(input.first.rows, kPanel)) / double(input.first.rows);
  return double(request.k * lists) >= kShareWorthExhausting * panels * double(input.second.rows);
}

int64_t search_screened(const Input& input, const Points& points, const NearestRequest& request,
                        Team& team) {
  const Pass pass(input, points, Filter::int16, true, team);
  const auto search = std::make_unique<NeighborSearch>(pass.packed(), request);
  pass.share([&](const Pass::TakeShare& take_share) {
    const auto scratch = std::make_unique<NeighborSearch::Scratch>(pass.packed());
    alignas(64) StripOf<float> squares;
    take_share({{}, [&](const Strip& strip) {
                  points.kernel.squares(strip.input, squares);
                  search->visit(strip, squares, *scratch);
                }});
  });
  return search->finish(input, team);
}

}  // namespace

int64_t find_nearest(const Input& input, const NearestRequest& request) {
  const double kept = double(input.first.rows) * double(std::min(request.k, input.second.rows));
  const double cycles = input.cycles() + kept * double(100 + input.first.width);
  int64_t exhausted = input.first.rows;
  Team::run(input.threads, cycles, input.poll, [&](Team& team) {
    const Points points(input, team);
    if (is_exhaustive(input, request)) {
      search_exhaustively(input, points, request, natural_order(points.first.rows), true, team);
    } else {
      exhausted = search_screened(input, points, request, team);
    }
  });
  return exhausted;
}

}  // namespace pairlens
