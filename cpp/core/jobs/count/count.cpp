// Bins the pairs of a pass, and adds the bins up. A search for the nearest rows may look on.
#include "core/jobs/count/count.hpp"

#include "core/filter/strip_binner.hpp"
#include "core/jobs/count/reductions.hpp"
#include "core/jobs/count/table_tally.hpp"
#include "core/jobs/count/weighted.hpp"
#include "core/jobs/nearest/finalists.hpp"
#include "core/jobs/nearest/strip_search.hpp"
#include "core/plan/pass.hpp"

namespace pairlens {
namespace {

// With more distinct rows, few pairs tie on any radius. With fewer copies, the filter is quicker.
constexpr int64_t kMostDistinct = 512, kFewestCopies = 8;

int64_t most_to_weigh(const Input& input, const CountRequest& request) {
  if (request.by_class || request.nearest) return 0;
  if (request.tally != Tally::automatic)
    return request.tally == Tally::weighted ? kMostDistinct : 0;
  return std::min(kMostDistinct, std::min(input.first.rows, input.second.rows) / kFewestCopies);
}

// For a pass that leaves only the pairs that may be near.
Rechecks count_shortlists(const Pass::TakeShare& take_share, const Points& points,
                          const Limits<double>& limits, Reductions::Local& local) {
  const auto recheck = std::make_unique<Recheck>(points);
  const auto take = [&](Shortlist list) {
    recheck->for_near_pairs(list, limits, [&](RowPair pair, int bin) { local.add(pair, bin); });
  };
  take_share({{take}, {}, [&](Kind kind, int bin, int64_t pairs) { local.add(kind, bin, pairs); }});
  return recheck->done;
}

Rechecks count_strips(const Pass::TakeShare& take_share, const Packed& packed,
                      const BinTable& table, const Limits<double>& limits, bool tabled,
                      StripSearch* search, Reductions::Local& local) {
  const auto binner = std::make_unique<StripBinner>(packed, table, limits);
  const auto scratch = search ? std::make_unique<StripSearch::Scratch>(packed) : nullptr;
  const auto tally =
      tabled ? std::make_unique<TableTally>(packed.points.kernel, table, *binner, local) : nullptr;
  const auto visit = [&](const Strip& strip) {
    if (tally && tally->add(strip)) return;
    if (const uint32_t live = binner->bin(strip))
      local.add(strip, packed.patch_of(strip), live, binner->bins);
    if (search) search->visit(strip, binner->squares, *scratch);
  };
  take_share({{}, visit, [&](Kind kind, int bin, int64_t pairs) { local.add(kind, bin, pairs); }});
  if (tally) tally->finish();
  return binner->rechecks();
}

CountReport count(const Input& input, const CountRequest& request, Team& team) {
  Points points(input);
  if (!points.first.rows || !points.second.rows) {
    points.check(team);
    return {request.plan, request.tally};
  }
  const Limits<double> limits = limits_of(request.radii, request.n_radii, input.metric);
  const int64_t most = most_to_weigh(input, request);
  if (most && count_weighted(input, points, limits, request, most, team))
    return {request.plan, Tally::weighted};
  const Wants wants = {request.plan,
                       {limits.last()},
                       &limits,
                       !request.points && !request.by_class,
                       request.n_classes > 0};
  const Pass pass = request.nearest ? Pass(input, points, Rounding::int16, true, team)
                                    : Pass(input, points, wants, team);
  std::optional<BinTable> table;
  if (pass.has_strips()) table.emplace(pass.packed(), limits);
  const auto reductions = std::make_unique<Reductions>(input, request);
  std::unique_ptr<StripSearch> search;
  if (request.nearest) search = std::make_unique<StripSearch>(pass.packed(), *request.nearest);
  const bool tabled =
      table && wants.totals_alone && !search && TableTally::suits(pass, *table, request);

  CountReport report = {pass.plan(), tabled ? Tally::tabled : Tally::binned};
  std::mutex reporting;
  pass.share([&](const Pass::TakeShare& take_share) {
    Reductions::Local local(*reductions, team.threads());
    const Rechecks rechecks =
        table ? count_strips(take_share, pass.packed(), *table, limits, tabled, search.get(), local)
              : count_shortlists(take_share, points, limits, local);
    local.merge();
    const std::scoped_lock lock(reporting);
    report.estimated += rechecks.estimated;
    report.exact += rechecks.exact;
  });
  reductions->finish(team);
  if (search) confirm_finalists(input, points, *request.nearest, search->lists, team);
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
