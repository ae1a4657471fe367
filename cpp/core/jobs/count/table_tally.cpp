#include "core/jobs/count/table_tally.hpp"

#include <bitset>

namespace pairlens {
namespace {

constexpr int64_t kMostTalliedCells = 1 << 16, kPairsATalliedCell = 64;
constexpr int64_t kWidest = 32;  // wider rows push the counts out of the cache
// Each unsure pair is a mispredicted branch. After a strip with many, binning has its turn.
constexpr int kManyUnsure = kStripPairs / 40, kStripsSkipped = 31;

// The kind of all of a strip's pairs, or kKinds.
Kind kind_of(const Strip& strip) {
  const int32_t *mine = strip.input.rows.codes, *theirs = strip.input.columns.codes;
  const int32_t my_last = mine[strip.n_rows - 1], their_last = theirs[strip.n_columns - 1];
  if (my_last < 0 || their_last < 0) return kUnlabeled;
  if (mine[0] < 0 || theirs[0] < 0) return kKinds;
  if (my_last < theirs[0] || their_last < mine[0]) return kDifferent;
  return mine[0] == their_last && theirs[0] == my_last ? kSame : kKinds;
}

}  // namespace

bool TableTally::suits(const Pass& pass, const BinTable& table, const CountRequest& request) {
  if (pass.plan().walk != Walk::blocks && request.n_classes) return false;  // not by label
  if (request.tally != Tally::automatic) return request.tally == Tally::tabled;
  const Packed& packed = pass.packed();
  // On a grid, most pairs share a few cells, and each addition would wait for the last.
  return packed.width <= kWidest && !packed.units.on_grid &&
         table.table.n_edges > Table::kMostEdges && table.n_cells() <= kMostTalliedCells &&
         packed.points.pairs() >= kPairsATalliedCell * table.n_cells();
}

TableTally::TableTally(const Kernel& kernel, const BinTable& table, StripBinner& binner,
                       Reductions::Local& totals)
    : kernel_(kernel), table_(table), lookup_(table.table), binner_(binner), totals_(totals) {
  // A row may be skipped only if its cells lie beyond every radius, or its exceptions would be
  // lost.
  if (table.bin_of(INFINITY) != table.scaled_limits.size()) lookup_.reach = INFINITY;
}

bool TableTally::add(const Strip& strip) {
  if (strips_to_skip_ && strips_to_skip_--) return false;
  const Kind kind = kind_of(strip);
  if (kind == kKinds || !strip.is_whole()) return false;
  std::vector<int16_t>& counts = counts_[kind];
  while (int64_t(counts.size()) < table_.n_cells() + 2 * kSpareCells) {
    counts.push_back(start_of(counts.size()));
  }
  kernel_.squares(strip.input, binner_.squares);
  int count =
      kernel_.tally(binner_.squares, strip.n_columns, lookup_, counts.data(), keys_, entries_);
  for (int i = 0; i < count; ++i) {
    const uint32_t key = at(keys_, entries_[i]);
    const uint16_t bin = bin_at(key);
    if (!(bin & kUnsure) && counts[key] < 0) totals_.add(kind, bin, INT16_MAX);
    counts[key] = start_of(key);
    at(binner_.bins, entries_[i]) = bin | kUnsure;
  }
  if (count > kManyUnsure) strips_to_skip_ = kStripsSkipped;
  if (table_.has_exceptions(strip)) count = list_exceptions(strip, kind, count);
  binner_.bin_listed(strip, entries_, count);
  for (int i = 0; i < count; ++i) totals_.add(kind, at(binner_.bins, entries_[i]), 1);
  return true;
}

// The table does not hold for these pairs. Takes back those that were tallied, and lists them too.
int TableTally::list_exceptions(const Strip& strip, Kind kind, int count) {
  std::bitset<kStripPairs> is_listed;
  for (int i = 0; i < count; ++i) is_listed[entries_[i]] = true;
  table_.for_exceptions(strip, [&](int r, int j) {
    const uint16_t entry = uint16_t(r * kStripColumns + j);
    if (is_listed[entry]) return;
    is_listed[entries_[count++] = entry] = true;
    const uint16_t bin = table_.bin_of(binner_.squares[r][j]) & ~kUnsure;
    totals_.add(kind, bin, -1);  // if it was skipped as out of reach, from a bin that is never read
    binner_.bins[r][j] = bin | kUnsure;
  });
  return count;
}

void TableTally::finish() {
  for (int kind = 0; kind < kKinds; ++kind) {
    const std::vector<int16_t>& counts = counts_[kind];
    for (size_t key = 0; key < counts.size(); ++key) {
      if (counts[key] > 0) totals_.add(Kind(kind), bin_at(key), counts[key]);
    }
  }
}

}  // namespace pairlens
