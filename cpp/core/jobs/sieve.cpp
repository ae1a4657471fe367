#include "core/jobs/sieve.hpp"

#include "core/filter/strip_binner.hpp"
#include "core/jobs/count/reductions.hpp"
#include "core/plan/pass.hpp"
#include "core/runtime/appender.hpp"

namespace pairlens {
namespace {

// A value of each row, by position. Empty if there are none.
std::vector<int32_t> by_position(const int32_t* values, const Order& order) {
  std::vector<int32_t> placed(values ? order.size() : 0);
  for (size_t i = 0; i < placed.size(); ++i) placed[i] = values[order[i]];
  return placed;
}

// What the threads share.
struct Sieve {
  Sieve(const Input& input, const Pass& pass, const SieveRequest& request)
      : input(input), request(request), kept(request.kept, request.room) {
    if (!pass.has_strips()) return;
    for (const int set : {0, 1}) {
      const Order& order = (set ? pass.packed().second() : pass.packed().first()).order;
      groups[set] = by_position(request.groups[set], order);
      units[set] = by_position(request.units[set], order);
    }
  }

  const Input& input;
  const SieveRequest& request;
  std::vector<int32_t> groups[2], units[2];
  Appender<BinnedPair> kept;
  std::mutex merging;
};

// One thread's part. A slot is kind · stride + bin.
class Sifter {
 public:
  explicit Sifter(Sieve& sieve)
      : sieve_(sieve),
        request_(sieve.request),
        kernel_(*sieve.input.kernel),
        stride_(request_.n_radii + 1),
        totals_(kKinds * stride_),
        around_(request_.marks.size() * 2 * request_.n_units) {}

  // Clobbers `bins`.
  void add(const Strip& strip, const Patch& patch, uint32_t live, StripOf<uint16_t>& bins) {
    const bool has_same = may_share_a_label(strip);
    if (has_same && request_.groups[0]) drop_within_groups(strip, bins);
    const int n_kept = sieve_.kept.is_full() ? 0 : find_kept(strip, bins);
    kernel_.add_kinds(strip.input, uint16_t(stride_), bins);
    keep(patch, n_kept, bins);
    for (size_t mark = 0; mark < request_.marks.size(); ++mark) {
      if (has_same) add_around(strip, bins, mark, kSame);
      add_around(strip, bins, mark, kDifferent);
    }
    for (; live; live &= live - 1) totals_.add(bins[__builtin_ctz(live)], strip.n_columns);
  }

  // One pair, within the last radius.
  void add(RowPair pair, int bin) {
    const auto [first, second] = pair;
    const Kind kind = by_kind(sieve_.input.first_codes[first], sieve_.input.second_codes[second],
                              kUnlabeled, kSame, kDifferent);
    const auto [mine, theirs] = request_.groups;
    if (kind == kUnlabeled || (kind == kSame && mine && mine[first] == theirs[second])) return;
    totals_.add(kind * stride_ + bin, 1);
    for (size_t mark = 0; mark < request_.marks.size(); ++mark) {
      for (const int32_t unit : {request_.units[0][first], request_.units[1][second]}) {
        around(mark, kind)[unit] += bin < request_.marks[mark];
      }
    }
    const BinnedPair binned = {first, second, uint16_t(bin), kind == kDifferent};
    for (const auto& [begin, end] : request_.kept_bins) {
      sieve_.kept.append(&binned, begin <= bin && bin < end);
    }
  }

  void merge() {
    const std::scoped_lock lock(sieve_.merging);
    for (size_t i = 0; i < around_.size(); ++i) request_.around[i] += around_[i];
    for (const int kind : {kSame, kDifferent}) {
      int64_t* counts = request_.counts + (kind - kSame) * request_.n_radii;
      for (int k = 0; k < request_.n_radii; ++k) counts[k] += totals_.take(kind * stride_ + k);
    }
  }

 private:
  int64_t* around(size_t mark, Kind kind) {
    return &around_[(2 * mark + kind - kSame) * request_.n_units];
  }

  static bool may_share_a_label(const Strip& strip) {
    const int32_t *mine = strip.input.rows.codes, *theirs = strip.input.columns.codes;
    const auto [least, most] = std::minmax_element(mine, mine + strip.n_rows);
    int shared = 0;
    for (int j = 0; j < strip.n_columns; ++j)
      shared |= (*least <= theirs[j]) & (theirs[j] <= *most);
    return shared;
  }

  void drop_within_groups(const Strip& strip, StripOf<uint16_t>& bins) const {
    const int32_t *codes = strip.input.columns.codes, *groups = &sieve_.groups[1][strip.column];
    const uint16_t beyond = uint16_t(request_.n_radii);
    for (int r = 0; r < strip.n_rows; ++r) {
      const int32_t code = strip.input.rows.codes[r], group = sieve_.groups[0][strip.row + r];
      for (int j = 0; j < strip.n_columns; ++j) {
        bins[r][j] = ((codes[j] == code) & (groups[j] == group)) ? beyond : bins[r][j];
      }
    }
  }

  int find_kept(const Strip& strip, const StripOf<uint16_t>& bins) {
    int count = 0;
    for (const auto& [begin, end] : request_.kept_bins) {
      count += kernel_.select(bins, strip.input.n_columns, uint16_t(begin), uint16_t(end),
                              entries_ + count);
    }
    return count;
  }

  void keep(const Patch& patch, int count, StripOf<uint16_t>& slots) {
    int labeled = 0;
    for (int e = 0; e < count; ++e) {
      const int slot = at(slots, entries_[e]);
      const bool is_different = slot >= kDifferent * stride_;
      const auto [first, second] = patch.pair(entries_[e]);
      kept_[labeled] = {first, second, uint16_t(slot - (kSame + is_different) * stride_),
                        is_different};
      labeled += slot >= kSame * stride_;
    }
    sieve_.kept.append(kept_, labeled);
  }

  void add_around(const Strip& strip, const StripOf<uint16_t>& slots, size_t mark, Kind kind) {
    uint16_t rows[kPanel], columns[kStripColumns];
    const int begin = kind * stride_;
    kernel_.margins(slots, strip.input.n_columns, uint16_t(begin),
                    uint16_t(begin + request_.marks[mark]), rows, columns);

    add_by_unit(rows, &sieve_.units[0][strip.row], strip.n_rows, around(mark, kind));
    add_by_unit(columns, &sieve_.units[1][strip.column], strip.n_columns, around(mark, kind));
  }

  // Neighbours often share a unit, and would wait for each other's addition.
  static void add_by_unit(const uint16_t* pairs, const int32_t* units, int count, int64_t* sums) {
    for (int i = 0; i < count;) {
      const int32_t unit = units[i];
      int64_t sum = 0;
      for (; i < count && units[i] == unit; ++i) sum += pairs[i];
      sums[unit] += sum;
    }
  }

  Sieve& sieve_;
  const SieveRequest& request_;
  const Kernel& kernel_;
  const int stride_;
  Histogram totals_;
  std::vector<int64_t> around_;
  uint16_t entries_[kStripPairs + kCollectOverrun];
  BinnedPair kept_[kStripPairs];
};

}  // namespace

int64_t sieve_pairs(const Input& input, const SieveRequest& request) {
  int64_t kept = 0;
  Team::run(input.threads, input.cycles(), input.poll, [&](Team& team) {
    Points points(input, team);
    if (!points.first.rows || !points.second.rows) return;
    const Limits<double> limits = limits_of(request.radii, request.n_radii, input.metric);
    const Pass pass(input, points, {request.plan, {limits.last()}, &limits, false, true}, team);
    std::optional<BinTable> table;
    if (pass.has_strips()) table.emplace(pass.packed(), limits);
    const auto sieve = std::make_unique<Sieve>(input, pass, request);
    pass.share([&](const Pass::TakeShare& take_share) {
      const auto sifter = std::make_unique<Sifter>(*sieve);
      if (table) {
        const auto binner = std::make_unique<StripBinner>(pass.packed(), *table, limits);
        take_share({{}, [&](const Strip& strip) {
                      const uint32_t live = strip.is_unlabeled() ? 0 : binner->bin(strip);
                      if (live)
                        sifter->add(strip, pass.packed().patch_of(strip), live, binner->bins);
                    }});
      } else {
        const auto recheck = std::make_unique<Recheck>(points);
        take_share({{[&](Shortlist list) {
          recheck->for_near_pairs(list, limits,
                                  [&](RowPair pair, int bin) { sifter->add(pair, bin); });
        }}});
      }
      sifter->merge();
    });
    kept = sieve->kept.size();
  });
  return kept;
}

}  // namespace pairlens
