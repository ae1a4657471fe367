// Kernel logic on sketches: making them, sifting their pairs, and placing them among cells.
// Needs rows.inc.

// The register tile. It is one panel wide at the end of a strip.
constexpr int kTileRows = kPanel / Isa::kTileCuts / 2 * 2;
constexpr int kPanelVectors = kPanel / kLanes;

template <int kCount>
struct Vectors {
  static constexpr int count = kCount;
};

// Calls tile(vectors, first column) across some columns.
template <class Tile>
inline void across(int64_t n_columns, Tile tile) {
  constexpr int kWide = Isa::kTileVectors * kLanes;
  int64_t column = 0;
  for (; column + kWide - kPanel < n_columns; column += kWide)
    tile(Vectors<Isa::kTileVectors>(), column);
  if constexpr (kWide > kPanel) {
    if (column < n_columns) tile(Vectors<kPanelVectors>(), column);
  }
}

template <class Sums, int kVectors, class Row, class Column, class Add>
inline void add_words(Sums (&sums)[kTileRows][kVectors], int64_t n_words, Row row, Column column,
                      Add add) {
  int64_t k = 0;
  do {
    Ints theirs[kVectors];
    PAIRLENS_UNROLL
    for (int v = 0; v < kVectors; ++v) theirs[v] = read<Ints>(column(v, k));
    PAIRLENS_UNROLL
    for (int r = 0; r < kTileRows; ++r) {
      const Ints mine = Ints{} + read<int32_t>(row(r, k));
      PAIRLENS_UNROLL
      for (int v = 0; v < kVectors; ++v) sums[r][v] = add(sums[r][v], theirs[v], mine);
    }
  } while (++k < n_words);
}

template <class Visit>
inline void for_tile(int n_vectors, Visit visit) {
  PAIRLENS_UNROLL
  for (int r = 0; r < kTileRows; ++r) {
    PAIRLENS_UNROLL
    for (int v = 0; v < n_vectors; ++v) visit(r, v);
  }
}

template <class Sums>
PAIRLENS_FLAT void multiply_as(const Product product) {
  const int32_t* right = static_cast<const int32_t*>(product.right);
  across(product.n_columns, [&](auto vectors, int64_t column) {
    for (int64_t top = 0; top < product.n_rows; top += kTileRows) {
      const int32_t* left = static_cast<const int32_t*>(product.left) + top * product.row_step;
      Sums sums[kTileRows][vectors.count] = {};
      add_words(
          sums, product.n_words,
          [&](int r, int64_t k) { return left + r * product.row_step + k * product.word_step; },
          [&](int v, int64_t k) { return right + k * product.right_step + column + v * kLanes; },
          [](Sums sum, Ints a, Ints b) { return add_products(sum, a, b); });
      int32_t* out = static_cast<int32_t*>(product.out) + top * product.out_step + column;
      for_tile(vectors.count,
               [&](int r, int v) { write(out + r * product.out_step + v * kLanes, sums[r][v]); });
    }
  });
}

void multiply(const Product& product) {
  product.floats ? multiply_as<Floats>(product) : multiply_as<Ints>(product);
}

void orthogonalize(float* __restrict vector, const float* others, int64_t count, int64_t width) {
  constexpr int kTogether = 4;
  for (int64_t first = 0; first < count; first += kTogether) {
    const float* other[kTogether];
    for (int i = 0; i < kTogether; ++i) other[i] = others + smaller(first + i, count - 1) * width;
    Floats shares[kTogether] = {};
    for (int64_t k = 0; k < width; k += kLanes) {
      PAIRLENS_UNROLL
      for (int i = 0; i < kTogether; ++i) {
        shares[i] =
            Isa::multiply_add(read<Floats>(vector + k), read<Floats>(other[i] + k), shares[i]);
      }
    }
    for (int i = 0; i < kTogether; ++i)
      shares[i] = Floats{} - (first + i < count) * sum_of<float>(shares[i]);
    for (int64_t k = 0; k < width; k += kLanes) {
      Floats values = read<Floats>(vector + k);
      PAIRLENS_UNROLL
      for (int i = 0; i < kTogether; ++i)
        values = Isa::multiply_add(shares[i], read<Floats>(other[i] + k), values);
      write(vector + k, values);
    }
  }
}

inline Ints lane_numbers() {
  Ints numbers;
  for (int lane = 0; lane < kLanes; ++lane) numbers[lane] = lane;
  return numbers;
}

inline Floats clamped(Floats values, float most) {
  return smaller(larger(values, Floats{} - most), Floats{} + most);
}

// For values below 2²², to which adding 1.5 · 2²³ leaves no bits for a fraction.
inline Ints nearest_integers(Floats values) { return Ints(values + 0x1.8p23f) - 0x4b400000; }

double draw_in(double* point, const double* center, double scale, int64_t width,
               int16_t* __restrict out) {
  using HalfFloats = float __attribute__((vector_size(kVectorBytes / 2)));
  using HalfShorts = int16_t __attribute__((vector_size(kVectorBytes / 2)));
  Floats squares = {};
  char* offsets = reinterpret_cast<char*>(point);  // in float32, behind what is still to be read
  for (int64_t k = 0; k < width; k += kDoubleLanes) {
    const Doubles offset = (read<Doubles>(point + k) - read<Doubles>(center + k)) * scale;
    write(offsets + 4 * k, __builtin_convertvector(offset, HalfFloats));
  }
  const auto in_box = [&](int64_t k) {
    return clamped(read<Floats>(offsets + 4 * k), kBallRadius);
  };
  for (int64_t k = 0; k < width; k += kLanes)
    squares = Isa::multiply_add(in_box(k), in_box(k), squares);
  const float shrink =
      float(kBallRadius) / larger(sqrtf(sum_of<float>(squares)), float(kBallRadius));
  for (int64_t k = 0; k < width; k += kLanes)
    write(out + k, __builtin_convertvector(nearest_integers(in_box(k) * shrink), HalfShorts));
  int32_t square = 0;
  for (int64_t k = 0; k < width; ++k) square += out[k] * out[k];
  return square;
}

inline void write_terms(int8_t* record, int32_t square, int32_t sum, int32_t whole_square) {
  const int32_t terms[] = {whole_square / 2, (square + 1) / 2 - Isa::kByteOffset * sum, square / 2};
  __builtin_memcpy(record, terms, sizeof terms);
}

void set_whole_terms(int8_t* record, int whole) {
  int32_t square = 0, sum = 0;
  for (int k = kHeaderBytes; k < kHeaderBytes + whole; ++k)
    square += record[k] * record[k], sum += record[k];
  write_terms(record, square, sum, square);
}

// Of the head's components, and of all, of which the last is zero.
inline void square_image(const int32_t* image, const SketchShape& shape, double (&squares)[2]) {
  using HalfInts = int32_t __attribute__((vector_size(kVectorBytes / 2)));
  Doubles places, of_head = {}, of_whole = {};
  for (int lane = 0; lane < kDoubleLanes; ++lane) places[lane] = lane;
  for (int k = 0; k < shape.whole; k += kDoubleLanes, places += kDoubleLanes) {
    const Doubles values = __builtin_convertvector(read<HalfInts>(image + k), Doubles);
    of_head += places < double(shape.head - 1) ? values * values : Doubles{};
    of_whole += values * values;
  }
  squares[0] = sum_of<double>(of_head), squares[1] = sum_of<double>(of_whole);
}

SketchErrors round_sketch(const int32_t* image, double square, const SketchShape& given,
                          int8_t* __restrict record) {
  using QuarterBytes = int8_t __attribute__((vector_size(kVectorBytes / 4)));
  const SketchShape shape = given;
  int8_t* bytes = record + kHeaderBytes;
  Floats head_errors = {}, whole_errors = {};
  Ints places = lane_numbers(), squares = {}, head_squares = {}, head_sums = {};
  for (int k = 0; k < shape.whole; k += kLanes, places += kLanes) {
    const Floats values =
        clamped(__builtin_convertvector(read<Ints>(image + k), Floats) * float(shape.image_unit),
                Isa::kLargestByte);
    const Ints rounded = nearest_integers(values), in_head = places < shape.head - 1;
    const Floats errors = values - __builtin_convertvector(rounded, Floats);
    write(bytes + k, __builtin_convertvector(rounded, QuarterBytes));
    whole_errors += errors * errors, head_errors += Floats(Ints(errors * errors) & in_head);
    squares += rounded * rounded, head_squares += rounded * rounded & in_head,
        head_sums += rounded & in_head;
  }
  double leading[2], rest_errors[2];
  int32_t rests[2];
  square_image(image, shape, leading);
  for (int i = 0; i < 2; ++i) {
    const double rest = square * shape.ball_unit * shape.ball_unit -
                        leading[i] * shape.image_unit * shape.image_unit;
    const double centered = sqrt(larger(rest, 0.0)) - (i ? shape.whole_rest : shape.head_rest);
    const double value =
        smaller<double>(larger<double>(centered, -Isa::kLargestByte), Isa::kLargestByte);
    rests[i] = int32_t(nearest_integer(value));
    rest_errors[i] = (value - rests[i]) * (value - rests[i]);
  }
  __builtin_memcpy(bytes - 4, bytes + shape.head - 4, 4);
  bytes[-1] = int8_t(rests[0]), bytes[shape.whole - 1] = int8_t(rests[1]);
  write_terms(record, sum_of<int32_t>(head_squares) + rests[0] * rests[0],
              sum_of<int32_t>(head_sums) + rests[0],
              sum_of<int32_t>(squares) + rests[1] * rests[1]);
  return {sum_of<float>(head_errors) + rest_errors[0],
          sum_of<float>(whole_errors) + rest_errors[1]};
}

inline int panel_size(int bytes) { return (kHeaderWords + (bytes + 15) / 16 * 4) * kPanel; }

void transpose(Records records, const int32_t* rows, int count, int bytes, int32_t* panels) {
  using Bytes = uint8_t __attribute__((vector_size(kVectorBytes)));
  const auto as_column = [](Ints words) { return Ints(uint8_t(Isa::kByteOffset) - Bytes(words)); };
  const int size = panel_size(bytes);
  for (int j = 0; j < (count + kPanel - 1) / kPanel * kPanel; j += kLanes) {
    int32_t padded[kLanes];
    const int32_t* mine = rows + j;
    if (j + kLanes > count) {
      for (int lane = 0; lane < kLanes; ++lane) padded[lane] = rows[smaller(j + lane, count - 1)];
      mine = padded;
    }
    const int8_t* from[kLanes];
    PAIRLENS_UNROLL
    for (int lane = 0; lane < kLanes; ++lane)
      from[lane] = records.data + mine[lane] * records.stride;
    int32_t* to = panels + j / kPanel * size + j % kPanel;
    Ints words[4];
    Isa::read_transposed(from, 0, words);
    write(to, words[0]);
    write(to + 2 * kPanel, Isa::kBytesWrap ? words[2] & 0xffff : words[2]);
    write(to + 3 * kPanel, as_column(words[3]));
    for (int word = kHeaderWords; word < size / kPanel; word += 4) {
      Isa::read_transposed(from, 4 * word, words);
      PAIRLENS_UNROLL
      for (int i = 0; i < 4; ++i) write(to + (word + i) * kPanel, as_column(words[i]));
    }
  }
}

inline Ints add_bytes_exactly(Ints sum, Ints a, Ints b) {
  return Isa::kBytesWrap ? sum + Isa::byte_total(Isa::add_bytes(Ints{}, a, b))
                         : Isa::add_bytes(sum, a, b);
}

struct TileRows {
  TileRows(const ByteStrip& strip, int top) {
    PAIRLENS_UNROLL
    for (int r = 0; r < kTileRows; ++r) {
      of[r] = strip.first.data + strip.rows[top + r] * strip.first.stride;
    }
  }
  int32_t term(int r) const { return read<int32_t>(of[r] + 4); }

  const int8_t* of[kTileRows];
};

inline const int32_t* column_word(const int32_t* panels, int size, int v, int64_t word) {
  return panels + v / kPanelVectors * size + word * kPanel + v % kPanelVectors * kLanes;
}

PAIRLENS_FLAT void scores(const ByteStrip& given, StripOf<int32_t>& out) {
  const ByteStrip strip = given;
  const int size = panel_size(strip.bytes);
  for (int top = 0; top < strip.n_rows; top += kTileRows) {
    const TileRows rows(strip, top);
    across(strip.n_columns, [&](auto vectors, int64_t column) {
      const int32_t* panels = strip.panels + column / kPanel * size;
      Ints sums[kTileRows][vectors.count];
      for_tile(vectors.count, [&](int r, int v) { sums[r][v] = Ints{} + rows.term(r); });
      add_words(
          sums, strip.bytes / 4,
          [&](int r, int64_t k) { return rows.of[r] + kHeaderBytes + 4 * k; },
          [&](int v, int64_t k) { return column_word(panels, size, v, kHeaderWords + k); },
          add_bytes_exactly);
      for_tile(vectors.count,
               [&](int r, int v) { write(&out[top + r][column + v * kLanes], sums[r][v]); });
    });
  }
}

// Where byte sums wrap, only their low 16 bits count.
constexpr int32_t kHalfSquareBits = Isa::kBytesWrap ? 0xffff : -1;

inline Ints lesser_half_square(Ints a, Ints b) {
  return Isa::kBytesWrap ? Ints(smaller(Wrapping(a), Wrapping(b))) : smaller(a, b);
}

// Rows of tiles, each with a bit for each column whose head is near, and the entry of bit 0.
struct Hits {
  static constexpr int kRoom = kStripPairs / kPanel + kPanel;
  alignas(kVectorBytes) int32_t bits[kRoom], entries[kRoom];
  int count;
};

// Whether any pair of a tile is near. Sums are as in `sift_heads`.
template <bool kBothEnds, int kVectors>
inline bool any_near(const Ints (&sums)[kTileRows][kVectors], const TileRows& rows,
                     const int32_t* raised, int32_t limit, const int32_t* column_limits) {
  Ints least[2] = {};
  PAIRLENS_UNROLL
  for (int r = 0; r < kTileRows; ++r) {
    const int32_t early = Isa::kBytesWrap ? raised[r] : 0;
    Ints of_row = sums[r][0] + early;
    PAIRLENS_UNROLL
    for (int v = 1; v < kVectors; ++v) of_row = lesser_half_square(of_row, sums[r][v] + early);
    if (!Isa::kBytesWrap) of_row += raised[r];
    least[r % 2] = r < 2 ? of_row : lesser_half_square(least[r % 2], of_row);
  }
  uint32_t any =
      Isa::bits_at_most(lesser_half_square(least[0], least[1]) & kHalfSquareBits, Ints{} + limit);
  PAIRLENS_UNROLL
  for (int v = 0; v < kVectors * kBothEnds; ++v) {
    Ints of_column = sums[0][v] + rows.term(0);
    PAIRLENS_UNROLL
    for (int r = 1; r < kTileRows; ++r)
      of_column = lesser_half_square(of_column, sums[r][v] + rows.term(r));
    any |= Isa::bits_at_most(of_column & kHalfSquareBits, read<Ints>(column_limits + v * kLanes));
  }
  return any;
}

// A sum and its row's term make half the square of two heads.
template <bool kBothEnds>
PAIRLENS_FLAT void sift_heads(const SiftInput& in, Hits& __restrict hits) {
  const ByteStrip strip = in.heads;
  const int size = panel_size(strip.bytes - 4);
  const int32_t *limits = in.row_limits.head, *column_limits = in.column_limits.head;
  const bool is_sparse = in.is_sparse;
  // Each row's term is raised until its limit is the strip's, so that one comparison serves all.
  Ints largest = {};
  for (int r = 0; r < kPanel; r += kLanes) largest = larger(largest, read<Ints>(limits + r));
  const int32_t limit = fold<int32_t, kLanes>(largest, [](auto a, auto b) { return larger(a, b); });
  int count = 0;
  for (int top = 0; top < strip.n_rows; top += kTileRows) {
    const TileRows rows(strip, top);
    int32_t raised[kTileRows];
    for (int r = 0; r < kTileRows; ++r) raised[r] = rows.term(r) + limit - limits[top + r];
    across(strip.n_columns, [&](auto vectors, int64_t column) {
      constexpr int kVectors = vectors.count;
      const int32_t* panels = strip.panels + column / kPanel * size;
      Ints sums[kTileRows][kVectors];
      for_tile(kVectors,
               [&](int r, int v) { sums[r][v] = read<Ints>(column_word(panels, size, v, 2)); });
      add_words(
          sums, strip.bytes / 4,
          [&](int r, int64_t k) { return rows.of[r] + kHeaderBytes - 4 + 4 * k; },
          [&](int v, int64_t k) { return column_word(panels, size, v, kHeaderWords - 1 + k); },
          Isa::add_bytes);
      for_tile(kVectors, [&](int r, int v) { sums[r][v] = Isa::byte_total(sums[r][v]); });
      const int32_t* theirs = kBothEnds ? column_limits + column : nullptr;
      if (is_sparse && !any_near<kBothEnds>(sums, rows, raised, limit, theirs)) return;

      for_tile(1, [&](int r, int) {
        uint32_t bits[kVectors];
        PAIRLENS_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          const Ints own = Ints{} + limits[top + r];
          const Ints most = kBothEnds ? larger(own, read<Ints>(theirs + v * kLanes)) : own;
          bits[v] = Isa::kBytesWrap || kBothEnds
                        ? Isa::bits_at_most((sums[r][v] + rows.term(r)) & kHalfSquareBits, most)
                        : Isa::bits_at_most(sums[r][v], Ints{} + (limit - raised[r]));
        }
        Isa::write_bits(&hits.bits[count + r], bits);
      });
      write(hits.entries + count, (lane_numbers() + top) * kStripColumns + int32_t(column));
      count += kTileRows;
    });
  }
  hits.count = count;
}

// Lists the entries of the bits that stand for pairs: each hit's lowest, and so on until none is
// left.
inline int list_hits(Hits& hits, const SiftInput& in, uint16_t* __restrict entries) {
  using Halves = uint16_t __attribute__((vector_size(kVectorBytes / 2)));
  using Unsigned = uint32_t __attribute__((vector_size(kVectorBytes)));
  const int n_rows = in.heads.n_rows, n_columns = in.heads.n_columns, lead = in.lead;
  int count = 0;
  for (int left = hits.count, next; left; left = next) {
    write(hits.bits + left, Ints{});
    next = 0;
    for (int i = 0; i < left; i += kLanes) {
      const Unsigned bits = read<Unsigned>(hits.bits + i), rest = bits & (bits - 1);
      const Ints starts = read<Ints>(hits.entries + i);
      const Ints lowest =
          (Ints(__builtin_convertvector(Ints(bits ^ rest), Floats)) >> 23 & 0xff) - 127;
      const Ints found = starts + lowest, r = starts >> 8, j = found & 0xff;
      const Ints outside = lowest | (n_rows - 1 - r) | (n_columns - 1 - j) | (j - r - lead);
      const uint32_t listed = Isa::bits_at_most(Ints{}, outside),
                     more = Isa::bits_at_most(Ints(rest == 0), Ints{} - 1) ^ ((1u << kLanes) - 1);
      write(entries + count, __builtin_convertvector(Isa::compress(found, listed), Halves));
      count += __builtin_popcount(listed);
      write(hits.bits + next, Isa::compress(Ints(rest), more));
      write(hits.entries + next, Isa::compress(starts, more));
      next += __builtin_popcount(more);
    }
  }
  return count;
}

// The square of two whole sketches, or less: no difference counts for more than 127.
inline int32_t whole_square(const int8_t* a, const int8_t* b, int64_t stride) {
  using Signed = int8_t __attribute__((vector_size(kVectorBytes)));
  using Bytes = uint8_t __attribute__((vector_size(kVectorBytes)));
  Bytes most;
  for (int k = 0; k < kVectorBytes; ++k) most[k] = k < kHeaderBytes ? 0 : 127;
  Ints sum = {};
  for (int64_t k = 0; k < stride; k += kVectorBytes, most = Bytes{} + 127) {
    const Signed x = read<Signed>(a + k), y = read<Signed>(b + k);
    const Ints gaps = Ints(smaller(Bytes(larger(x, y)) - Bytes(smaller(x, y)), most));
    sum = add_bytes_exactly(sum, gaps, gaps);
  }
  return sum_of<int32_t>(sum);
}

Sifted sift(const SiftInput& in, uint16_t* __restrict entries) {
  Hits hits;
  in.column_limits.head ? sift_heads<true>(in, hits) : sift_heads<false>(in, hits);
  const int near = list_hits(hits, in, entries);
  const Records first = in.heads.first, second = in.second;
  int count = 0;
  for (int i = 0; i < near; ++i) {
    const unsigned entry = entries[count] = entries[i];
    const unsigned r = entry / kStripColumns, j = entry % kStripColumns;
    const int32_t limit =
        larger(in.row_limits.whole[r], in.column_limits.whole ? in.column_limits.whole[j] : 0);
    count += whole_square(first.data + in.heads.rows[r] * first.stride,
                          second.data + in.columns[j] * first.stride, first.stride) <= limit;
  }
  return {near, count};
}

void closest(const StripOf<int32_t>& scores, int n_columns, int32_t first, int32_t* least,
             int32_t* cells) {
  for (int j = 0; j < n_columns; j += kLanes) {
    Ints best = read<Ints>(least + j), cell = read<Ints>(cells + j);
    PAIRLENS_UNROLL
    for (int r = 0; r < kPanel; ++r) {
      const Ints score = read<Ints>(&scores[r][j]);
      cell = score < best ? Ints{} + (first + r) : cell;
      best = smaller(score, best);
    }
    write(least + j, best), write(cells + j, cell);
  }
}

void keep_least(const ByteStrip& strip, const StripOf<int32_t>& scores, int number,
                StripOf<int32_t>& seeds) {
  const int size = panel_size(strip.bytes), n_rows = strip.n_rows, n_columns = strip.n_columns;
  for (int j = 0; j < n_columns; j += kLanes) {
    const Ints terms =
        read<Ints>(column_word(strip.panels, size, j / kLanes, 0)) + kNoSeed / 2 / kSeedStrips;
    const Ints numbers = lane_numbers() + j < n_columns ? Ints{} + number : Ints{} + kNoSeed;
    for (int r = 0; r < n_rows; ++r) {
      const Ints found = (read<Ints>(&scores[r][j]) + terms) * kSeedStrips | numbers;
      write(&seeds[r][j], smaller(found, read<Ints>(&seeds[r][j])));
    }
  }
}

int keys(const int32_t* scores, const int32_t* own, const float* origins, float scale, int count,
         uint16_t* out) {
  using Halves = uint16_t __attribute__((vector_size(kVectorBytes / 2)));
  Ints least = Ints{} + UINT16_MAX, places = lane_numbers();
  for (int j = 0; j < count; j += kLanes, places += kLanes) {
    const Floats margins =
        __builtin_convertvector(read<Ints>(scores + j) - read<Ints>(own + j), Floats);
    const Floats keys = Isa::multiply_add(margins, Floats{} + scale, read<Floats>(origins + j));
    const Ints whole =
        __builtin_convertvector(smaller(larger(keys, Floats{}), Floats{} + UINT16_MAX), Ints);
    least = places < count ? smaller(least, whole) : least;
    write(out + j, __builtin_convertvector(whole, Halves));
  }
  return fold<int32_t, kLanes>(least, [](auto a, auto b) { return smaller(a, b); });
}

int levels(const uint16_t* keys, int count, int least, int span, int32_t* out) {
  using Halves = uint16_t __attribute__((vector_size(kVectorBytes / 2)));
  const int32_t scale = (kLevels << 16) / (span + 1);
  Ints places = lane_numbers();
  int listed = 0;
  for (int j = 0; j < count; j += kLanes, places += kLanes) {
    const Ints above = __builtin_convertvector(read<Halves>(keys + j), Ints) - least;
    const uint32_t bits =
        Isa::bits_at_most(above, Ints{} + span) & Isa::bits_at_most(places, Ints{} + (count - 1));
    write(out + listed,
          Isa::compress((smaller(larger(above, Ints{}), Ints{} + span) * scale & ~0xffff) | places,
                        bits));
    listed += __builtin_popcount(bits);
  }
  return listed;
}
