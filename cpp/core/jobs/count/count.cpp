// Bins each strip of a pass, and adds the bins up. A search for the nearest rows may look on.
#include "core/jobs/count/count.hpp"

#include "core/filter/strip_binner.hpp"
#include "core/jobs/count/cell_tally.hpp"
#include "core/jobs/count/reductions.hpp"
#include "core/jobs/count/weighted.hpp"
#include "core/jobs/nearest/neighbor_search.hpp"

namespace pairlens {
namespace {

// With more distinct rows, few pairs tie on any radius. With fewer copies, the filter is quicker.
constexpr int64_t kMostDistinct = 512, kFewestCopies = 8;

int64_t most_to_weigh(const Input& input, const CountRequest& request) {
  if (request.by_class || request.nearest) return 0;
  if (request.plan != Plan::automatic) return request.plan == Plan::weighted ? kMostDistinct : 0;
  return std::min(kMostDistinct, std::min(input.first.rows, input.second.rows) / kFewestCopies);
}

CountReport count(const Input& input, const CountRequest& request, Team& team) {
  const Points points(input, team);
  CountReport report = {request.plan, 0, 0};
  if (!points.first.rows || !points.second.rows) return report;
  const Limits<double> limits = limits_of(request.radii, request.n_radii, input.metric);
  const int64_t most = most_to_weigh(input, request);
  if (most && count_weighted(input, points, limits, request, most, team))
    return {Plan::weighted, 0, 0};
  const Pass::Wants wants = {request.plan, !request.points && !request.by_class,
                             request.n_classes > 0, request.nearest != nullptr};
  const Pass pass(input, points, limits, wants, team);
  report.plan = pass.plan();
  const BinTable table(pass.packed(), limits);
  const auto reductions = std::make_unique<Reductions>(pass.packed(), request);
  std::unique_ptr<NeighborSearch> search;
  if (request.nearest) search = std::make_unique<NeighborSearch>(pass.packed(), *request.nearest);
  const bool tallied = wants.totals_alone && !search && CellTally::suits(pass, table, request);

  std::mutex reporting;
  pass.share([&](const Pass::Walk& walk) {
    const auto binner = std::make_unique<StripBinner>(pass.packed(), table, limits);
    Reductions::Local local(*reductions, team.threads());
    const auto scratch =
        search ? std::make_unique<NeighborSearch::Scratch>(pass.packed()) : nullptr;
    const auto tally =
        tallied ? std::make_unique<CellTally>(points.kernel, table, *binner, local) : nullptr;
    walk({[&](const Strip& strip) {
            if (tally && tally->add(strip)) return;
            if (const uint32_t live = binner->bin(strip)) local.add(strip, live, binner->bins);
            if (search) search->visit(strip, binner->squares, *scratch);
          },
          [&](Kind kind, int bin, int64_t pairs) { local.add(kind, bin, pairs); }});
    if (tally) tally->finish();
    local.merge();
    const std::scoped_lock lock(reporting);
    report.estimated += binner->rechecks().estimated;
    report.exact += binner->rechecks().exact;
  });
  reductions->finish(team);
  if (search) search->finish(input, team);
  return report;
}

}  // namespace

CountReport count_pairs(const Input& input, const CountRequest& request) {
  CountReport report;
  const double output = double(request.n_radii) *
                        ((request.points ? 3.0 * double(input.first.rows) : 0) +
                         (request.by_class ? double(request.n_classes * request.n_classes) : 0));
  Team::run(input.threads, input.cycles() + 4 * output, input.poll,
            [&](Team& team) { report = count(input, request, team); });
  return report;
}

}  // namespace pairlens
