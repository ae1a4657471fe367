// Kernel logic on whole rows: reading, rounding and rechecking. Needs vectors.inc and an `Isa`.

inline float read_one(const uint16_t* from) { return half_to_float(*from); }
inline float read_one(const float* from) { return *from; }
inline double read_one(const double* from) { return *from; }

inline Floats read_many(const uint16_t* from) { return Isa::read_halves(from); }
inline Floats read_many(const float* from) { return read<Floats>(from); }
inline Doubles read_many(const double* from) { return read<Doubles>(from); }

template <class Stored>
inline const Stored* row_of(const Matrix& matrix, int64_t row) {
  return reinterpret_cast<const Stored*>(matrix.data + row * matrix.row_bytes);
}

template <class Stored>
inline void widen(const Stored* from, int64_t count, double* __restrict out) {
  int64_t k = 0;
  if constexpr (sizeof(Stored) == 2) {
    for (; k + kLanes <= count; k += kLanes) {
      float floats[kLanes];
      write(floats, read_many(from + k));
      widen(floats, kLanes, out + k);
    }
  }
  for (; k < count; ++k) out[k] = read_one(from + k);
}

void load(const Matrix& matrix, int64_t row, int64_t start, int64_t count, double* out) {
  if (matrix.element == Element::f16) widen(row_of<uint16_t>(matrix, row) + start, count, out);
  if (matrix.element == Element::f32) widen(row_of<float>(matrix, row) + start, count, out);
  if (matrix.element == Element::f64) widen(row_of<double>(matrix, row) + start, count, out);
  if (!matrix.norms) return;
  const double norm = matrix.norms[row];
  for (int64_t k = 0; k < count; ++k) out[k] /= norm;
}

void exchange(double* __restrict low, double* __restrict high, int64_t count) {
  for (int64_t k = 0; k < count; ++k) {
    const double a = low[k], b = high[k];
    low[k] = smaller(a, b), high[k] = larger(b, a);
  }
}

// Adding 1.5 · 2⁵² leaves no bits for a fraction.
template <class T>
inline T nearest_integer(T value) {
  return (value + 0x1.8p52) - 0x1.8p52;
}

// The sum over a padded row of term(values)².
template <class Term>
inline double sum_squares(const double* row, int64_t count, Term term) {
  Doubles sums[2] = {};
  for (int64_t k = 0; k < count; k += 2 * kDoubleLanes) {
    PAIRLENS_UNROLL
    for (int part = 0; part < 2; ++part) {
      const Doubles value = term(read<Doubles>(row + k + part * kDoubleLanes));
      sums[part] += value * value;
    }
  }
  return sum_of<double>(sums[0] + sums[1]);
}

double square(const double* values, int64_t count) {
  const int64_t whole = count - count % kPanel;
  double sum = sum_squares(values, whole, [](Doubles value) { return value; });
  for (int64_t k = whole; k < count; ++k) sum += values[k] * values[k];
  return sum;
}

Fit quantize(const double* row, int64_t width, bool grid, int16_t* __restrict out) {
  double square = 0, chunk_square = 0;
  Doubles element_squares = {};
  for (int64_t start = 0; start < width; start += kChunk) {
    const double part =
        sum_squares(row + start, smaller<int64_t>(kChunk, width - start), [&](Doubles value) {
          element_squares = larger(element_squares, value * value);
          return value;
        });
    square += part;
    chunk_square = larger(chunk_square, part);
  }
  const double length = sqrt(square);
  if (!(grid ? square <= kLargestGridSquare : length >= kShortestRow && length <= kLongestRow)) {
    __builtin_memset(out, 0, width * sizeof *out);
    return fit_of_zeroed_row(length);
  }
  const double element_square =
      fold<double, kDoubleLanes>(element_squares, [](auto a, auto b) { return larger(a, b); });
  const double scale = grid ? 1 : 1 / finest_step(sqrt(chunk_square), sqrt(element_square));
  const auto integer = [&](auto value) { return nearest_integer(value * scale); };
  for (int64_t k = 0; k < width; ++k) out[k] = int16_t(int32_t(integer(row[k])));
  const double integer_square = sum_squares(row, width, integer);
  if (grid) {
    int64_t lost = 0;
    for (int64_t k = 0; k < width; ++k) lost += row[k] != integer(row[k]);
    return {1, float(integer_square), rounded_up(length), lost ? INFINITY : 0};
  }
  const float step = float(sqrt(square / integer_square));
  const auto residual = [&](Doubles value) { return value - double(step) * integer(value); };
  return fit_of(step, integer_square, sum_squares(row, width, residual));
}

Fit narrow(const double* row, int64_t width, float* __restrict out) {
  const double length = sqrt(sum_squares(row, width, [](Doubles value) { return value; }));
  if (!(length >= kShortestRow && length <= kLongestRow)) {
    __builtin_memset(out, 0, width * sizeof *out);
    return fit_of_zeroed_row(length);
  }
  for (int64_t k = 0; k < width; ++k) out[k] = float(row[k]);
  double square = 0, residual_square = 0;
  for (int64_t start = 0; start < width; start += kChunk) {
    const int64_t count = smaller<int64_t>(kChunk, width - start);
    double values[kChunk];
    widen(out + start, count, values);
    square += sum_squares(values, count, [](Doubles value) { return value; });
    for (int64_t k = 0; k < count; ++k) values[k] -= row[start + k];
    residual_square += sum_squares(values, count, [](Doubles value) { return value; });
  }
  return fit_of(1, square, residual_square);
}

inline Floats add_square(Floats sum, Floats value) { return Isa::multiply_add(value, value, sum); }
inline Doubles add_square(Doubles sum, Doubles value) { return sum + value * value; }

template <class Stored, bool kUnit>
void estimate_as(const Matrix& first, const Matrix& second, const RowPair* pairs, int count,
                 double* sums) {
  using Real = decltype(read_one(static_cast<const Stored*>(nullptr)));
  using Vector = decltype(read_many(static_cast<const Stored*>(nullptr)));
  constexpr int kStep = sizeof(Vector) / sizeof(Real), kParts = 4;
  const int64_t width = first.width;
  for (int p = 0; p < count; ++p) {
    const Stored* a = row_of<Stored>(first, pairs[p].first);
    const Stored* b = row_of<Stored>(second, pairs[p].second);
    const RowPair next = pairs[smaller(p + 1, count - 1)];
    const Stored *next_a = row_of<Stored>(first, next.first),
                 *next_b = row_of<Stored>(second, next.second);
    const RowPair later = pairs[smaller(p + 6, count - 1)];  // narrow rows need a longer lead
    __builtin_prefetch(row_of<Stored>(first, later.first));
    __builtin_prefetch(row_of<Stored>(second, later.second));
    const Real weight_a = kUnit ? Real(1 / first.norms[pairs[p].first]) : 1;
    const Real weight_b = kUnit ? Real(1 / second.norms[pairs[p].second]) : 1;
    const auto gap = [&](auto x, auto y) { return kUnit ? x * weight_a - y * weight_b : x - y; };
    Vector parts[kParts] = {};
    int64_t k = 0;
    for (; k + kParts * kStep <= width; k += kParts * kStep) {
      PAIRLENS_UNROLL
      for (int part = 0; part < kParts; ++part) {
        const int64_t at = k + part * kStep;
        if (part * kStep * sizeof(Stored) % 64 == 0) {
          __builtin_prefetch(next_a + at);
          __builtin_prefetch(next_b + at);
        }
        parts[part] = add_square(parts[part], gap(read_many(a + at), read_many(b + at)));
      }
    }
    for (; k + kStep <= width; k += kStep) {
      parts[0] = add_square(parts[0], gap(read_many(a + k), read_many(b + k)));
    }
    double sum = sum_of<Real>((parts[0] + parts[1]) + (parts[2] + parts[3]));
    for (; k < width; ++k) {
      const double value = gap(read_one(a + k), read_one(b + k));
      sum += value * value;
    }
    sums[p] = sum;
  }
}

template <bool kUnit>
auto estimator_for(Element element) {
  if (element == Element::f16) return estimate_as<uint16_t, kUnit>;
  return element == Element::f32 ? estimate_as<float, kUnit> : estimate_as<double, kUnit>;
}

void estimate(const Matrix& first, const Matrix& second, const RowPair* pairs, int count,
              double* sums) {
  const auto estimator = first.norms ? estimator_for<true> : estimator_for<false>;
  estimator(first.element)(first, second, pairs, count, sums);
}

inline Doubles read_doubles(const double* from) { return read<Doubles>(from); }
template <class Stored>
inline Doubles read_doubles(const Stored* from) {
  return Isa::read_widened(from);
}

constexpr int kChains = kPairsTogether / kDoubleLanes;

constexpr int64_t kCachedBytes = 512 << 10;

// `next` are the pairs to fetch meanwhile.
template <class Stored, bool kUnit>
inline void sum_lanes(const Matrix& first, const Matrix& second, const RowPair* pairs,
                      const RowPair* next, double* totals) {
  const Stored *a[kPairsTogether], *b[kPairsTogether], *ahead[2 * kPairsTogether];
  double norm_a[kPairsTogether], norm_b[kPairsTogether];
  int n_ahead = 0;
  for (int p = 0; p < kPairsTogether; ++p) {
    a[p] = row_of<Stored>(first, pairs[p].first), b[p] = row_of<Stored>(second, pairs[p].second);
    norm_a[p] = kUnit ? first.norms[pairs[p].first] : 1;
    norm_b[p] = kUnit ? second.norms[pairs[p].second] : 1;
    ahead[n_ahead] = row_of<Stored>(first, next[p].first);
    n_ahead += next[p].first != next[p - 1].first;
    ahead[n_ahead] = row_of<Stored>(second, next[p].second);
    n_ahead += next[p].second != next[p - 1].second;
  }
  if (second.rows * second.row_bytes < kCachedBytes && first.data == second.data) n_ahead = 0;
  const auto point = [](auto value, double norm) { return kUnit ? value / norm : value; };
  const int64_t width = first.width;
  Doubles sums[kChains] = {};
  int64_t k = 0;
  for (; k + kDoubleLanes <= width; k += kDoubleLanes) {
    if (k * sizeof(Stored) % 64 == 0) {
      for (int i = 0; i < n_ahead; ++i) __builtin_prefetch(ahead[i] + k, 0, 2);
    }
    PAIRLENS_UNROLL
    for (int chain = 0; chain < kChains; ++chain) {
      Doubles squares[kDoubleLanes];
      PAIRLENS_UNROLL
      for (int lane = 0, p = chain * kDoubleLanes; lane < kDoubleLanes; ++lane, ++p) {
        const Doubles gap =
            point(read_doubles(a[p] + k), norm_a[p]) - point(read_doubles(b[p] + k), norm_b[p]);
        squares[lane] = gap * gap;
      }
      Isa::transpose(squares);
      PAIRLENS_UNROLL
      for (int column = 0; column < kDoubleLanes; ++column) sums[chain] += squares[column];
    }
  }
  for (int chain = 0; chain < kChains; ++chain) write(totals + chain * kDoubleLanes, sums[chain]);
  for (; k < width; ++k) {
    for (int p = 0; p < kPairsTogether; ++p) {
      const double gap = point(double(read_one(a[p] + k)), norm_a[p]) -
                         point(double(read_one(b[p] + k)), norm_b[p]);
      totals[p] += gap * gap;
    }
  }
}

template <class Stored, bool kUnit>
void sums_as(const Matrix& first, const Matrix& second, const RowPair* pairs, int64_t count,
             double* sums) {
  for (int64_t start = 0; start < count; start += kPairsTogether) {
    RowPair lanes[2 * kPairsTogether];  // past the end, the last pair again
    for (int p = 0; p < 2 * kPairsTogether; ++p) lanes[p] = pairs[smaller(start + p, count - 1)];
    double found[kPairsTogether];
    sum_lanes<Stored, kUnit>(first, second, lanes, lanes + kPairsTogether, found);
    for (int p = 0; p < smaller<int64_t>(kPairsTogether, count - start); ++p)
      sums[start + p] = found[p];
  }
}

template <bool kUnit>
auto summer_for(Element element) {
  if (element == Element::f16) return sums_as<uint16_t, kUnit>;
  return element == Element::f32 ? sums_as<float, kUnit> : sums_as<double, kUnit>;
}

void sums(const Matrix& first, const Matrix& second, const RowPair* pairs, int64_t count,
          double* out) {
  const auto summer = first.norms ? summer_for<true> : summer_for<false>;
  summer(first.element)(first, second, pairs, count, out);
}

void accumulate(const double* panel, const Matrix& matrix, const int32_t* rows, int n_rows,
                int64_t start, int count, double* sums) {
  // Eight running sums fill the pipelines, and leave registers for the rest.
  constexpr int kVectors = kPanel / kDoubleLanes, kTogether = 8 / kVectors;
  static_assert(kSummedTogether % kTogether == 0);
  for (int top = 0; top < n_rows; top += kTogether, sums += kTogether * kPanel) {
    alignas(kVectorBytes) double points[kTogether][kSummedChunk];
    const char* ahead[kTogether];
    Doubles totals[kTogether][kVectors];
    for (int p = 0; p < kTogether; ++p) {
      load(matrix, rows[smaller(top + p, n_rows - 1)], start, count, points[p]);
      ahead[p] = row_of<char>(matrix, rows[smaller(top + kTogether + p, n_rows - 1)]) +
                 start * size_of(matrix);
    }
    PAIRLENS_UNROLL
    for (int i = 0; i < 8; ++i)
      totals[i / kVectors][i % kVectors] = read<Doubles>(sums + i * kDoubleLanes);
    const int element_bytes = size_of(matrix);
    for (int k = 0; k < count; ++k) {
      __builtin_prefetch(ahead[k % kTogether] + k * element_bytes);
      PAIRLENS_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const Doubles mine = read<Doubles>(panel + k * kPanel + v * kDoubleLanes);
        PAIRLENS_UNROLL
        for (int p = 0; p < kTogether; ++p) {
          const Doubles theirs = points[p][k] - Doubles{};
          const Doubles gap = p % 2 ? Isa::subtract_on_multiplier(mine, theirs) : mine - theirs;
          totals[p][v] += gap * gap;
        }
      }
    }
    PAIRLENS_UNROLL
    for (int i = 0; i < 8; ++i) write(sums + i * kDoubleLanes, totals[i / kVectors][i % kVectors]);
  }
}
