#include "core/filter/bins.hpp"

#include <cmath>

namespace pairlens {
namespace {

// Cells for each doubling of the square, as a power of two. More of them leave fewer pairs unsure
// but miss the cache more often, which pays for many radii, and for so few that only one or two
// cells are ever read.
int cell_bits_for(int n_radii) { return n_radii > 3 && n_radii <= 128 ? 11 : 13; }
constexpr double kMostCells = 1 << 17;
constexpr double kPairsACell = 8;  // a finer table would cost more to fill than it saves

// The widest fit among the rows that are not far wider than most.
Fit usual_fit(const PackedSet& set) {
  std::vector<float> sample;
  for (int64_t i = 0; i < set.rows(); i += 1 + set.rows() / 1024) sample.push_back(set.length[i]);
  const auto quantile = [&](double share) {
    const auto at = sample.begin() + int64_t(share * double(sample.size() - 1));
    std::nth_element(sample.begin(), at, sample.end());
    return *at;
  };
  const float longest = std::min(1.5f * quantile(0.98), 8 * quantile(0.6));
  Fit usual = {0, 0, 0, 0};
  for (int64_t i = 0; i < set.rows(); ++i) {
    // On a grid no row has a band, however long it is.
    if (set.error[i] != 0 && (set.length[i] > longest || std::isinf(set.error[i]))) continue;
    usual = {0, std::max(usual.square, set.square[i]), std::max(usual.length, set.length[i]),
             std::max(usual.error, set.error[i])};
  }
  return usual;
}

std::vector<uint16_t> exceptions_to(Fit usual, const PackedSet& set) {
  std::vector<uint16_t> masks(set.codes.size() / kPanel);
  for (int64_t i = 0; i < set.rows(); ++i) {
    if (set.square[i] > usual.square || set.length[i] > usual.length ||
        set.error[i] > usual.error) {
      masks[i / kPanel] |= uint16_t(1 << i % kPanel);
    }
  }
  return masks;
}

Limits<float> scaled(const Limits<double>& limits, const Packed& packed) {
  std::vector<float> values(limits.size());
  for (int k = 0; k < limits.size(); ++k) values[k] = packed.units.scaled(limits[k]);
  return Limits<float>(std::move(values));
}

}  // namespace

BinTable::BinTable(const Packed& packed, const Limits<double>& limits)
    : scaled_limits(scaled(limits, packed)), table() {
  const Fit a = usual_fit(packed.first());
  const Fit b = packed.points.within ? a : usual_fit(packed.second());
  first_exceptions = exceptions_to(a, packed.first());
  second_exceptions = packed.points.within ? first_exceptions : exceptions_to(b, packed.second());
  const auto band = [&](float square) { return half_width(square, a, b, packed.slack); };

  // No two usual rows give a larger square, and off a grid none can be told from 0 below `least`.
  const float most = 1.02f * (a.length + b.length) * (a.length + b.length) + 0x1p-40f;
  const float least = packed.units.on_grid ? 0.5f : band(0);
  const float first = std::min(scaled_limits[0], most);
  const float last = std::max(first, scaled_limits[scaled_limits.bin_of(most) - 1]);
  const float bottom = std::max(least, 0.95f * first - 2 * band(first));
  const float top = std::max(2 * bottom, std::min(most, 1.05f * last + 2 * band(most)));

  const double most_cells =
      std::clamp(double(packed.points.pairs()) / kPairsACell, 64.0, kMostCells);
  table.shift = 23 - cell_bits_for(limits.size());
  while (((bits_of(top) - bits_of(bottom)) >> table.shift) > most_cells) ++table.shift;
  const int32_t cell_size = 1 << table.shift;
  table.low = bits_of(bottom) / cell_size * cell_size - cell_size;
  table.high = bits_of(top) / cell_size * cell_size + cell_size;
  cells_.resize(((table.high - table.low) >> table.shift) + 1);
  table.cells = cells_.data();
  table.reach = -INFINITY;

  const int n_limits = limits.size(), n_cells = int(cells_.size());
  int bin = 0, level = 0;
  for (int cell = 0; cell < n_cells; ++cell) {
    const int32_t bits = table.low + cell * cell_size;
    float from = cell == 0 ? -INFINITY : float_of(bits);
    float to = cell + 1 < n_cells ? float_of(bits + cell_size - 1) : std::max(most, from);
    if (packed.units.on_grid) from = std::ceil(from), to = std::floor(to);  // squares are integers
    const float half = band(to);
    const int previous = bin;
    while (scaled_limits[bin] < from) ++bin;
    window = std::max(window, bin - previous);
    const bool sure =
        (bin == 0 || scaled_limits[bin - 1] < from - half) && to + half <= scaled_limits[bin];
    cells_[cell] = uint16_t(sure ? bin : bin | kUnsure);
    if (cells_[cell] != n_limits) table.reach = to;
    if (cell == 0) level = cells_[0];
    // One lower bound serves a whole run of unsure cells.
    if (cells_[cell] == level || (cells_[cell] & level & kUnsure)) continue;
    if (table.n_edges < Table::kMostEdges) {
      table.edges[table.n_edges] = from;
      table.rises[table.n_edges] = cells_[cell] - level;
    }
    level = cells_[cell];
    ++table.n_edges;
  }
  window = table.n_edges <= Table::kMostEdges ? n_limits : std::max(window, n_limits - bin);
}

bool BinTable::has_exceptions(const Strip& strip) const {
  uint16_t any = first_exceptions[strip.row / kPanel];
  for (int j = 0; j < strip.n_columns; j += kPanel)
    any |= second_exceptions[(strip.column + j) / kPanel];
  return any;
}

}  // namespace pairlens
