// Kernel logic on strips of pairs, written once. Needs vectors.inc and an `Isa`.

constexpr int kTileColumns = Isa::kTileVectors * kLanes;
static_assert(kTileColumns % kPanel == 0 && kColumnStep % kTileColumns == 0);

// One chunk of the columns of every row, counted in words.
struct Chunk {
  int64_t start, panel_size;
  int size;
  bool first, last;
};

// Adds one chunk's dot products for a register tile; the last chunk turns them into squares.
template <class Sums, int kCut>
inline void tile(const StripInput& in, const Chunk& chunk, int column, StripOf<float>& out) {
  constexpr int kRow = kCut * kPanel / Isa::kTileCuts;
  constexpr int kRows = (kCut + 1) * kPanel / Isa::kTileCuts - kRow;
  const int32_t* a = in.rows.values + chunk.start * kPanel + kRow;
  const int32_t* b = in.columns.values + column / kPanel * chunk.panel_size + chunk.start * kPanel;
  Sums dots[kRows][Isa::kTileVectors] = {};
#pragma GCC unroll 2
  for (int k = 0; k < chunk.size; ++k, a += kPanel, b += kPanel) {
    Ints theirs[Isa::kTileVectors];
    PAIRLENS_UNROLL
    for (int v = 0; v < Isa::kTileVectors; ++v) {
      theirs[v] = read<Ints>(b + v * kLanes / kPanel * chunk.panel_size + v * kLanes % kPanel);
    }
    PAIRLENS_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Ints mine = Ints{} + a[r];
      PAIRLENS_UNROLL
      for (int v = 0; v < Isa::kTileVectors; ++v) {
        dots[r][v] = add_products(dots[r][v], mine, theirs[v]);
      }
    }
  }
  const auto finish = [&](auto first, auto last) {
    PAIRLENS_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const float step = -2 * in.rows.step[kRow + r], square = in.rows.square[kRow + r];
      PAIRLENS_UNROLL
      for (int v = 0; v < Isa::kTileVectors; ++v) {
        const int at = column + v * kLanes;
        Floats value = __builtin_convertvector(dots[r][v], Floats);
        if (!first) value += read<Floats>(&out[kRow + r][at]);
        if (last) {
          value = Isa::multiply_add(read<Floats>(in.columns.step + at) * step, value,
                                    read<Floats>(in.columns.square + at) + square);
        }
        write(&out[kRow + r][at], value);
      }
    }
  };
  chunk.first&& chunk.last ? finish(true, true) : finish(chunk.first, chunk.last);
  if constexpr (kCut + 1 < Isa::kTileCuts) tile<Sums, kCut + 1>(in, chunk, column, out);
}

template <class Sums, int kWords>
PAIRLENS_FLAT void squares_in(const StripInput& input, int64_t words, StripOf<float>& out) {
  const StripInput in = input;  // a copy cannot alias `out`
  for (int64_t start = 0; start < words; start += kWords) {
    const int size = int(smaller<int64_t>(kWords, words - start));
    const Chunk chunk = {start, words * kPanel, size, start == 0, start + size == words};
    for (int column = 0; column < in.n_columns; column += kTileColumns) {
      tile<Sums, 0>(in, chunk, column, out);
    }
  }
}

void squares(const StripInput& in, StripOf<float>& out) {
  if (in.floats) return squares_in<Floats, kFloatChunk>(in, in.width, out);
  squares_in<Ints, kChunk / 2>(in, (in.width + 1) / 2, out);
}

inline void look_up(const float* squares, int count, const Table& table, uint16_t* bins) {
  // Positive floats order as their bits do, and a negative one clamps to the first cell.
  const Ints low = Ints{} + table.low, high = Ints{} + table.high;
  alignas(kVectorBytes) uint32_t keys[kStripColumns];
  for (int j = 0; j < count; j += kLanes) {
    write(keys + j, (smaller(larger(read<Ints>(squares + j), low), high) - low) >> table.shift);
  }
  for (int j = 0; j < count; j += 16) {
    PAIRLENS_UNROLL
    for (int i = 0; i < 16; ++i) {
      uint32_t bin = table.cells[keys[j + i]];
      asm("" : "+r"(bin));  // stay scalar: a gather is slow on AMD and on patched Intel CPUs
      bins[j + i] = uint16_t(bin);
    }
  }
}

inline void climb(const float* squares, int count, const Table& table, uint16_t* bins) {
  constexpr int kVectors = kColumnStep / kLanes;
  alignas(kVectorBytes) int32_t wide[kStripColumns];
  for (int j = 0; j < count; j += kColumnStep) {
    Ints levels[kVectors];
    PAIRLENS_UNROLL
    for (int v = 0; v < kVectors; ++v) levels[v] = Ints{} + table.cells[0];
    for (int e = 0; e < table.n_edges; ++e) {
      PAIRLENS_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        levels[v] += (read<Floats>(squares + j + v * kLanes) >= table.edges[e]) & table.rises[e];
      }
    }
    PAIRLENS_UNROLL
    for (int v = 0; v < kVectors; ++v) write(wide + j + v * kLanes, levels[v]);
  }
  for (int j = 0; j < count; ++j) bins[j] = uint16_t(wide[j]);
}

// In each lane. `count` is a multiple of two vectors.
inline Floats least_of(const float* values, int count) {
  Floats even = read<Floats>(values), odd = read<Floats>(values + kLanes);
  for (int j = 2 * kLanes; j < count; j += 2 * kLanes) {
    even = smaller(even, read<Floats>(values + j));
    odd = smaller(odd, read<Floats>(values + j + kLanes));
  }
  return smaller(even, odd);
}

inline float greatest_of(const float* values, int count) {
  Floats most = read<Floats>(values);
  for (int j = kLanes; j < count; j += kLanes) most = larger(most, read<Floats>(values + j));
  return fold<float, kLanes>(most, [](auto a, auto b) { return larger(a, b); });
}

inline bool out_of_reach(const float* squares, int count, float reach) {
  return squares[0] > reach && !Isa::bits_at_most(least_of(squares, count), Floats{} + reach);
}

uint32_t classify(const StripOf<float>& squares, int n_columns, const Table& lookup,
                  uint16_t beyond, StripOf<uint16_t>& bins) {
  const Table table = lookup;
  constexpr int kEdgesWorthClimbing = kLanes * 3 / 4;
  static_assert(kEdgesWorthClimbing <= Table::kMostEdges);
  uint32_t live = 0;
  for (int r = 0; r < kPanel; ++r) {
    if (out_of_reach(squares[r], n_columns, table.reach)) {
      for (int j = 0; j < n_columns; ++j) bins[r][j] = beyond;
      continue;
    }
    live |= 1u << r;
    if (table.n_edges <= kEdgesWorthClimbing) {
      climb(squares[r], n_columns, table, bins[r]);
    } else {
      look_up(squares[r], n_columns, table, bins[r]);
    }
  }
  return live;
}

int tally(const StripOf<float>& squares, int n_columns, const Table& lookup, int16_t* counts,
          StripOf<uint32_t>& keys, uint16_t* entries) {
  const Table table = lookup;
  Ints spread;
  for (int lane = 0; lane < kLanes; ++lane) spread[lane] = lane;
  const int32_t first = table.low >> table.shift, last = table.high >> table.shift;
  const Ints low = first - spread, high = last + spread;
  uint32_t live = 0;
  for (int r = 0; r < kPanel; ++r) {
    if (out_of_reach(squares[r], n_columns, table.reach)) continue;
    live |= 1u << r;
#pragma GCC unroll 2
    for (int j = 0; j < n_columns; j += kLanes) {
      const Ints cells = read<Ints>(&squares[r][j]) >> table.shift;
      write(&keys[r][j], smaller(larger(cells, low), high) + (kSpareCells - first));
    }
  }
  int count = 0;
  for (; live; live &= live - 1) {
    const int r = __builtin_ctz(live);
    for (int j = 0; j < n_columns; j += 16) {
      PAIRLENS_UNROLL
      for (int i = 0; i < 16; ++i) {
        if (__builtin_expect(++counts[keys[r][j + i]] >= 0, 1)) continue;
        entries[count++] = uint16_t(r * kStripColumns + j + i);
      }
    }
  }
  return count;
}

void gather(const StripInput& input, const StripOf<float>& squares, Slack slack,
            const float* reaches, int32_t first, Candidates* lists) {
  const StripInput in = input;
  const int n_columns = in.n_columns;
  const Fit widest = {0, greatest_of(in.columns.square, n_columns),
                      greatest_of(in.columns.length, n_columns),
                      greatest_of(in.columns.error, n_columns)};
  float halves[kPanel];
  for (int r = 0; r < kPanel; ++r)
    halves[r] = half_width_at_any_square(fit_at(in.rows, r), widest, slack);
  for (int r = 0; r < kPanel; ++r) {
    const float reach = smaller(reaches[r], __FLT_MAX__);
    if (reach < 0) continue;
    const uint32_t lanes =
        Isa::bits_at_most(least_of(squares[r], n_columns) - halves[r], Floats{} + reach);
    if (!lanes) continue;
    const Fit fit = fit_at(in.rows, r);
    if (!(lanes & (lanes - 1))) {  // as with a small radius: most likely a single pair
      Candidates& list = lists[r];
      for (int j = __builtin_ctz(lanes); j < n_columns; j += kLanes) {
        if (squares[r][j] - halves[r] > reach) continue;
        const float half = half_width_at_any_square(fit, fit_at(in.columns, j), slack);
        list.low[list.count] = squares[r][j] - half, list.high[list.count] = squares[r][j] + half;
        list.other[list.count] = first + j;
        list.count += squares[r][j] - half <= reach;
      }
      continue;
    }
    alignas(kVectorBytes) float lows[kStripColumns], highs[kStripColumns];
    for (int j = 0; j < n_columns; ++j) {
      const float half = half_width_at_any_square(fit, fit_at(in.columns, j), slack);
      lows[j] = squares[r][j] - half;
      highs[j] = squares[r][j] + half;
    }
    Candidates list = lists[r];
    Ints others;
    for (int lane = 0; lane < kLanes; ++lane) others[lane] = first + lane;
    for (int j = 0; j < n_columns; j += kLanes, others += kLanes) {
      const uint32_t bits = Isa::bits_at_most(read<Floats>(lows + j), Floats{} + reach);
      write(list.low + list.count, Isa::compress(read<Ints>(lows + j), bits));
      write(list.high + list.count, Isa::compress(read<Ints>(highs + j), bits));
      write(list.other + list.count, Isa::compress(others, bits));
      list.count += __builtin_popcount(bits);
    }
    lists[r].count = list.count;
  }
}

// Lists the entries of row r for which `bits_of`, given the first of 32 columns, sets a bit.
template <class Bits>
inline int list_row(int r, int n_columns, uint16_t* out, Bits bits_of) {
  int count = 0;
  for (int j = 0; j < n_columns; j += 64) {
    uint64_t bits = bits_of(j);
    if (j + 32 < n_columns) bits |= uint64_t(bits_of(j + 32)) << 32;
    uint16_t* to = out + count;
    count += __builtin_popcountll(bits);
    // Writing a fixed number, wanted or not, spares a mispredicted branch for each.
    do {
      PAIRLENS_UNROLL
      for (int i = 0; i < kCollectOverrun; ++i, bits &= bits - 1) {
        *to++ = uint16_t(r * kStripColumns + j + __builtin_ctzll(bits | 1ull << 63));
      }
    } while (bits);
  }
  return count;
}

template <class Bits>
inline int list_entries(const StripOf<uint16_t>& bins, int n_columns, uint16_t* out, Bits bits_of) {
  int count = 0;
  for (int r = 0; r < kPanel; ++r) {
    count += list_row(r, n_columns, out + count, [&](int j) { return bits_of(&bins[r][j]); });
  }
  return count;
}

int screen(const StripInput& input, const StripOf<float>& squares, Slack slack, Reach rows,
           Reach columns, bool by_kinds, uint16_t* entries) {
  const StripInput in = input;
  int count = 0;
  for (int r = 0; r < kPanel; ++r) {
    const Fit fit = fit_at(in.rows, r);
    const int32_t code = in.rows.codes[r];
    const float unlabeled = rows.of_kind[kUnlabeled][r], same = rows.of_kind[kSame][r],
                different = rows.of_kind[kDifferent][r];
    alignas(kVectorBytes) float lows[kStripColumns], reaches[kStripColumns];
    for (int j = 0; j < in.n_columns; ++j) {
      lows[j] = squares[r][j] - half_width_at_any_square(fit, fit_at(in.columns, j), slack);
      reaches[j] = larger(unlabeled, columns.of_kind[kUnlabeled][j]);
    }
    for (int j = 0; j < (by_kinds ? in.n_columns : 0); ++j) {
      reaches[j] =
          by_kind(code, in.columns.codes[j], reaches[j], larger(same, columns.of_kind[kSame][j]),
                  larger(different, columns.of_kind[kDifferent][j]));
    }
    count += list_row(r, in.n_columns, entries + count, [&](int j) {
      uint32_t bits = 0;
      PAIRLENS_UNROLL
      for (int lane = 0; lane < 32; lane += kLanes) {
        const Floats reach = smaller(read<Floats>(reaches + j + lane), Floats{} + __FLT_MAX__);
        bits |= Isa::bits_at_most(read<Floats>(lows + j + lane), reach) << lane;
      }
      return bits;
    });
  }
  return count;
}

// By bisection on the bits: a partition would spend most of its time on mispredicted branches.
float bound_on_least(float* values, int64_t count, int64_t fewest, int64_t most) {
  const auto over_all = [&](Ints held, auto step) {
    for (int64_t i = 0; i < count; i += kLanes) held = step(held, read<Ints>(values + i));
    return held;
  };
  const auto lesser = [](auto a, auto b) { return smaller(a, b); };
  const auto greater = [](auto a, auto b) { return larger(a, b); };
  write(values + count, Floats{} + values[0]);
  int32_t high = fold<int32_t, kLanes>(over_all(Ints{}, greater), greater);
  int32_t low = fold<int32_t, kLanes>(over_all(Ints{} + high, lesser), lesser);
  write(values + count, Ints{} + INT32_MAX);
  for (int64_t within = count; low < high && within > most;) {
    const int32_t middle = low + (high - low) / 2;
    const int32_t below = sum_of<int32_t>(
        over_all(Ints{}, [=](Ints sum, Ints bits) { return sum - (bits <= middle); }));
    const int32_t too_few = -(below < fewest);
    low += (middle + 1 - low) & too_few;
    high += (middle - high) & ~too_few;
    within += (below - within) & ~too_few;
  }
  const Ints last =
      over_all(Ints{}, [=](Ints held, Ints bits) { return larger(held, bits & (bits <= high)); });
  return __builtin_bit_cast(float, fold<int32_t, kLanes>(last, greater));
}

int collect(const StripOf<uint16_t>& bins, int n_columns, uint16_t* out) {
  return list_entries(bins, n_columns, out,
                      [](const uint16_t* at) { return Isa::unsure_bits(at); });
}

// All ones where a value is from `begin` up to `end`. All three are below 2¹⁵.
inline Shorts between(const uint16_t* values, uint16_t begin, uint16_t end) {
  const Shorts read_values = read<Shorts>(values);
  return ((read_values - int16_t(end)) & ~(read_values - int16_t(begin))) >> 15;
}

int select(const StripOf<uint16_t>& bins, int n_columns, uint16_t begin, uint16_t end,
           uint16_t* out) {
  return list_entries(bins, n_columns, out, [=](const uint16_t* at) {
    alignas(kVectorBytes) uint16_t marks[32];
    for (int j = 0; j < 32; j += 2 * kLanes) write(marks + j, between(at + j, begin, end));
    return Isa::unsure_bits(marks);
  });
}

void margins(const StripOf<uint16_t>& slots, int n_columns, uint16_t begin, uint16_t end,
             uint16_t* rows, uint16_t* columns) {
  Shorts across[kPanel] = {};
  for (int j = 0; j < n_columns; j += 2 * kLanes) {
    Shorts down = {};
    PAIRLENS_UNROLL
    for (int r = 0; r < kPanel; ++r) {
      const Shorts found = between(&slots[r][j], begin, end);
      across[r] -= found, down -= found;
    }
    write(columns + j, down);
  }
  for (int r = 0; r < kPanel; ++r) rows[r] = uint16_t(sum_of<int16_t>(across[r]));
}

void bands(const StripInput& input, const StripOf<float>& strip, Slack slack,
           const uint16_t* entries, int count, float* __restrict squares,
           float* __restrict halves) {
  const StripInput in = input;
  const float* flat = reinterpret_cast<const float*>(&strip);
  for (int i = 0; i < count; ++i) {
    const int r = entries[i] / kStripColumns, j = entries[i] % kStripColumns;
    squares[i] = flat[r * kStripStride + j];
    halves[i] = half_width(squares[i], fit_at(in.rows, r), fit_at(in.columns, j), slack);
  }
}

void add_kinds(const StripInput& in, uint16_t stride, StripOf<uint16_t>& bins) {
  const int n_columns = in.n_columns;
  const int32_t* codes = in.columns.codes;
  alignas(kVectorBytes) uint16_t offsets[kStripColumns];
  for (int r = 0; r < kPanel; ++r) {
    const int32_t code = in.rows.codes[r];
    if (r == 0 || code != in.rows.codes[r - 1]) {
      for (int j = 0; j < n_columns; ++j) {
        offsets[j] = uint16_t(by_kind<int>(code, codes[j], 0, kSame * stride, kDifferent * stride));
      }
    }
    for (int j = 0; j < n_columns; ++j) bins[r][j] = uint16_t(bins[r][j] + offsets[j]);
  }
}

int occurrences(const StripOf<uint16_t>& slots, int n_columns, uint16_t value) {
  Shorts found = {};
  for (int j = 0; j < n_columns; j += 2 * kLanes) {
    PAIRLENS_UNROLL
    for (int r = 0; r < kPanel; ++r) found -= read<Shorts>(&slots[r][j]) == int16_t(value);
  }
  return sum_of<int16_t>(found);
}
