#include "core/jobs/nearest/strip_search.hpp"

namespace pairlens {
namespace {

Kind kind_at(const Strip& strip, unsigned entry) {
  return by_kind(strip.input.rows.codes[entry / kStripColumns],
                 strip.input.columns.codes[entry % kStripColumns], kUnlabeled, kSame, kDifferent);
}

}  // namespace

StripSearch::StripSearch(const Packed& packed, const NearestRequest& request)
    : packed_(packed),

      seen_(packed.first().codes.size()),
      unreachable_(kStripColumns, -INFINITY),
      ignores_labels_(request.lists == std::vector{kEveryKind}) {
  for (size_t list = 0; list < request.lists.size(); ++list) {
    lists.emplace_back(packed.points, packed.units, packed.first().order, request, list,
                       seen_.data());
  }
  for (auto& reach : reach_) reach.resize(seen_.size());
  for (size_t position = 0; position < seen_.size(); ++position) update_reach(position);
}

// Calls offer_to(list, position, index of the entry, the other end's row) for both ends of a pair.
template <class Offer>
void StripSearch::offer(const Strip& strip, const uint16_t* entries, int count, Offer offer_to) {
  const int32_t *rows = &packed_.first().order[strip.row],
                *columns = &packed_.second().order[strip.column];
  const int64_t row = strip.row, column = strip.column;
  const bool within = strip.within;
  for (NeighborLists& list : lists) {
    const unsigned admits = list.admits;
    for (int e = 0; e < count; ++e) {
      if (admits != kEveryKind && !(admits >> kind_at(strip, entries[e]) & 1)) continue;
      const unsigned r = entries[e] / kStripColumns, j = entries[e] % kStripColumns;
      if (offer_to(list, row + r, e, columns[j])) update_reach(row + r);
      if (within && offer_to(list, column + j, e, rows[r])) update_reach(column + j);
    }
  }
}

void StripSearch::visit(const Strip& strip, StripOf<float>& squares, Scratch& scratch) {
  strip.blank(squares, INFINITY);
  int count = 0;
  bool blurred = false;
  locks_.holding(strip, [&] {
    count = screen(strip, squares, scratch);
    blurred = is_blurred(strip, scratch, count);
    if (blurred) return;
    offer(strip, scratch.entries, count, [&](NeighborLists& list, int64_t at, int e, int32_t row) {
      const float square = scratch.values[e], half = scratch.halves[e];
      return list.offer(at, {square - half, square + half, row}, scratch.lists);
    });
  });
  if (!blurred) return;
  const double* sums = scratch.recheck.sums({scratch.entries, count, packed_.patch_of(strip)});
  locks_.holding(strip, [&] {
    offer(strip, scratch.entries, count, [&](NeighborLists& list, int64_t at, int e, int32_t row) {
      return list.offer(at, {distance_of(sums[e], packed_.points.metric), row});
    });
  });
}

int StripSearch::screen(const Strip& strip, const StripOf<float>& squares, Scratch& scratch) {
  const uint32_t n_rows = strip.n_rows, n_columns = strip.n_columns;
  for (uint32_t r = 0; r < n_rows; ++r) seen_[strip.row + r] += n_columns;
  for (uint32_t j = 0; j < n_columns * strip.within; ++j) seen_[strip.column + j] += n_rows;
  Reach rows, columns;
  for (int kind = 0; kind < kKinds; ++kind) {
    rows.of_kind[kind] = &reach_[kind][strip.row];
    columns.of_kind[kind] = strip.within ? &reach_[kind][strip.column] : unreachable_.data();
  }
  const Kernel& kernel = packed_.points.kernel;
  const int count = kernel.screen(strip.input, squares, packed_.slack, rows, columns,
                                  !ignores_labels_, scratch.entries);
  kernel.bands(strip.input, squares, packed_.slack, scratch.entries, count, scratch.values,
               scratch.halves);
  return count;
}

// Whether many intervals straddle a reach, as on ties and in tight clusters. Summing the strip
// at once is then far quicker than confirming its pairs one by one. Duplicates need neither.
bool StripSearch::is_blurred(const Strip& strip, const Scratch& scratch, int count) const {
  const int many = kPanel * strip.n_columns / 16;
  if (packed_.units.on_grid || count < many) return false;
  constexpr int kStep = 23;
  int straddling = 0;
  for (int e = 0; e < count; e += kStep) {
    const unsigned entry = scratch.entries[e];
    const float low = scratch.values[e] - scratch.halves[e];
    const float high = scratch.values[e] + scratch.halves[e];
    const float* reach = reach_[kind_at(strip, entry)].data();
    const auto straddles = [&](int64_t position) {
      return (reach[position] > 0) & (low <= reach[position]) & (reach[position] <= high);
    };
    straddling += straddles(strip.row + entry / kStripColumns) |
                  (strip.within && straddles(strip.column + entry % kStripColumns));
  }
  return straddling * kStep > many;
}

void StripSearch::update_reach(int64_t position) {
  for (int kind = 0; kind < kKinds; ++kind) {
    float reach = -INFINITY;
    for (const NeighborLists& list : lists) {
      if (list.admits >> kind & 1) reach = std::max(reach, list.reach(position));
    }
    reach_[kind][position] = reach;
  }
}

}  // namespace pairlens
