// What an instruction set supplies. Plain data and static functions only: if a kernel's file
// shared an inline function with the rest, the linker could keep its wide copy for every CPU.
#pragma once

#include <cstdint>

#include "core/filter/band.hpp"
#include "kernels/sketches.hpp"

namespace pairlens {

// Rows are packed in panels of 16: each cache line has two columns in int16, or one in float32.
constexpr int kPanel = 16;
// A strip is one panel of rows against up to kStripColumns others, in steps of kColumnStep.
constexpr int kColumnStep = 32;
constexpr int kStripColumns = 256;
// Padded, so that a strip's rows do not compete for the same cache sets.
constexpr int kStripStride = kStripColumns + 32;

template <class T>
using StripOf = T[kPanel][kStripStride];

// A pair of a strip is listed as the entry row · kStripColumns + column.
constexpr int kStripPairs = kPanel * kStripColumns;
constexpr int kCollectOverrun = 3;
constexpr int kBoundOverrun = 16;

// The definition takes listed pairs this many at a time, so that no addition waits for the last.
constexpr int kPairsTogether = 8;
// It takes a panel against this many points, and so many columns of them at a time
// that all stay in the L1 cache.
constexpr int kSummedTogether = 4, kSummedChunk = 128;

template <class T>
static inline T& at(StripOf<T>& strip, unsigned entry) {
  return strip[entry / kStripColumns][entry % kStripColumns];
}

// A bin is the number of radii that a pair lies beyond. With this bit set, it is only a lower
// bound.
constexpr uint16_t kUnsure = 0x8000;

// Where a pair is tallied. Once the counts are finished, the first place holds all pairs.
enum Kind : int { kUnlabeled = 0, kSame = 1, kDifferent = 2, kKinds = 3 };

template <class T>
static inline T by_kind(int32_t a, int32_t b, T unlabeled, T same, T different) {
  return (a | b) < 0 ? unlabeled : a == b ? same : different;
}

enum class Element { f16, f32, f64 };

static inline float half_to_float(uint16_t half) {
  const uint32_t magnitude = uint32_t(half & 0x7fff) << 13;
  const uint32_t special = magnitude >= 0x0f800000 ? 0x7f800000 : 0;  // infinity or NaN
  return __builtin_bit_cast(float, uint32_t(half & 0x8000) << 16 | magnitude | special) * 0x1p112f;
}

// The caller's matrix. The points of the definition are its rows, divided by `norms` if set.
struct Matrix {
  const char* data;
  Element element;
  int64_t rows, width, row_bytes;
  const double* norms;
};

static inline int size_of(const Matrix& matrix) { return 2 << int(matrix.element); }

struct RowPair {
  int32_t first, second;
};

// Packed rows, from some multiple of kPanel on.
struct Panels {
  const int32_t* values;
  const float *step, *square, *length, *error;
  const int32_t* codes;
};

static inline Fit fit_at(const Panels& panels, int i) {
  return {panels.step[i], panels.square[i], panels.length[i], panels.error[i]};
}

struct StripInput {
  Panels rows, columns;
  int n_columns;  // a multiple of kColumnStep
  int64_t width;
  bool floats;  // the panels hold float32
};

// Pairs of one row with others. Each sum, in the frame's units, lies in [low, high].
struct Candidates {
  static constexpr int kOverrun = 16;  // written past the last
  float *low, *high;
  int32_t* other;
  int count;
};

// Maps a squared distance to its bin by the float's leading bits, clamped to [low, high].
struct Table {
  const uint16_t* cells;
  int32_t low, high;
  int shift;
  float reach;  // a larger square lies beyond every radius

  // The same map as a staircase, for few radii: from cells[0], a square adds the rise of each
  // edge that it reaches. Only the first kMostEdges are kept.
  static constexpr int kMostEdges = 12;
  int n_edges;
  float edges[kMostEdges];
  int32_t rises[kMostEdges];
};

// Squares beyond either end of a table are tallied in as many cells, so that none waits on the
// last.
constexpr int kSpareCells = 16;

// For each kind of pair, the largest square that a row's neighbour can still have.
struct Reach {
  const float* of_kind[kKinds];
};

struct Kernel {
  const char* name;
  int vector_bytes;
  double share_worth_floats;  // of the pairs, inside the band of int16
  // Roughly the cycles that a tile takes for a pair and a word: of two int16, and of four bytes.
  double short_cycles, byte_cycles;
  int largest_byte;  // in a sketch
  bool bytes_wrap;   // `sift` sees half squares modulo 2¹⁶

  // Columns [start, start + count) of one point.
  void (*load)(const Matrix&, int64_t row, int64_t start, int64_t count, double* out);

  // Leaves the smaller of each two values in `low`, and the larger in `high`.
  void (*exchange)(double* low, double* high, int64_t count);

  // The sum of the squares, in any order.
  double (*square)(const double* values, int64_t count);

  // Round a centred, scaled row that is padded with zeros to a multiple of kPanel columns.
  // On a grid the step is 1, and the error is 0 only if nothing was lost.
  Fit (*quantize)(const double* row, int64_t padded_width, bool grid, int16_t* out);

  // The same, to float32.
  Fit (*narrow)(const double* row, int64_t padded_width, float* out);

  void (*squares)(const StripInput&, StripOf<float>& out);

  // Returns a bit for each row that has a pair within reach; the others' bins are all `beyond`.
  uint32_t (*classify)(const StripOf<float>&, int n_columns, const Table&, uint16_t beyond,
                       StripOf<uint16_t>& bins);

  // Adds one to counts[key] for each square, except in rows that are wholly out of reach. A key is
  // kSpareCells + the cell. Lists the pairs at which a count turns out negative.
  int (*tally)(const StripOf<float>&, int n_columns, const Table&, int16_t* counts,
               StripOf<uint32_t>& keys, uint16_t* entries);

  // Lists, as `collect` does, the pairs that may be among the nearest of their row or column.
  // Unless `by_kinds`, all kinds have one reach. An infinite square is never listed.
  int (*screen)(const StripInput&, const StripOf<float>&, Slack, Reach rows, Reach columns,
                bool by_kinds, uint16_t* entries);

  // A value that at least `fewest` of these do not exceed, and if ties allow, at most `most`.
  // None is negative. Writes kBoundOverrun past the last.
  float (*bound_on_least)(float* values, int64_t count, int64_t fewest, int64_t most);

  // Appends to lists[r] the pairs of row r whose interval starts within reaches[r], each with
  // `first` + its column. An infinite square is never within.
  void (*gather)(const StripInput&, const StripOf<float>&, Slack, const float* reaches,
                 int32_t first, Candidates* lists);

  // Lists the unsure pairs. May write kCollectOverrun entries past the last.
  int (*collect)(const StripOf<uint16_t>&, int n_columns, uint16_t* entries);

  // Likewise, the entries from `begin` up to `end`.
  int (*select)(const StripOf<uint16_t>&, int n_columns, uint16_t begin, uint16_t end,
                uint16_t* entries);

  // How many entries from `begin` up to `end` each row has, and each column.
  void (*margins)(const StripOf<uint16_t>&, int n_columns, uint16_t begin, uint16_t end,
                  uint16_t* rows, uint16_t* columns);

  // The square and the band of each listed pair.
  void (*bands)(const StripInput&, const StripOf<float>&, Slack, const uint16_t* entries, int count,
                float* squares, float* halves);

  // Adds kind · stride to every bin.
  void (*add_kinds)(const StripInput&, uint16_t stride, StripOf<uint16_t>&);

  // How many entries of a strip have this value.
  int (*occurrences)(const StripOf<uint16_t>&, int n_columns, uint16_t value);

  // Each pair's sum of squared differences, in any order: in float64 for two float64 matrices,
  // else in float32. Both matrices have one element type.
  void (*estimate)(const Matrix&, const Matrix&, const RowPair*, int count, double* sums);

  // The definition, for any pairs.
  void (*sums)(const Matrix&, const Matrix&, const RowPair*, int64_t count, double* sums);

  // The definition, for columns [start, start + count) of kPanel points (stored column by column)
  // against listed rows. Adds to sums[row of the list][kPanel], up to a multiple of
  // kSummedTogether.
  void (*accumulate)(const double* panel, const Matrix&, const int32_t* rows, int n_rows,
                     int64_t start, int count, double* sums);

  // The rest is for sketches. Rows are padded with zeros to a multiple of kPanel columns.

  void (*multiply)(const Product&);

  // Takes out of a vector its parts along others, which are orthonormal.
  void (*orthogonalize)(float* vector, const float* others, int64_t count, int64_t padded_width);

  // Centres and scales a point, which is overwritten, draws it into the ball, and rounds it.
  // Returns its square.
  double (*draw_in)(double* point, const double* center, double scale, int64_t padded_width,
                    int16_t* out);

  // From the image of such a row, and its square, to its record.
  SketchErrors (*round_sketch)(const int32_t* image, double square, const SketchShape&,
                               int8_t* record);

  // Gives a centre's record the terms of its whole sketch.
  void (*set_whole_terms)(int8_t* record, int whole);

  // Lays out records as columns: each one's header, and so many more bytes.
  void (*transpose)(Records, const int32_t* rows, int count, int bytes, int32_t* panels);

  // Lists the pairs that neither their heads nor their whole sketches rule out. Limits are padded
  // to a multiple of kPanel, and as many entries may be written past the last.
  Sifted (*sift)(const SiftInput&, uint16_t* entries);

  // For rows c that are centres, and whole sketches z: half of |c|², rounded up, less c · z.
  void (*scores)(const ByteStrip&, StripOf<int32_t>& out);

  // Keeps each column's least score, and its centre. These are numbered from `first`.
  void (*closest)(const StripOf<int32_t>&, int n_columns, int32_t first, int32_t* least,
                  int32_t* cells);

  // Keeps in each place the lesser of its seed and this strip's. Scores are as above, but for a
  // constant in each row.
  void (*keep_least)(const ByteStrip&, const StripOf<int32_t>& scores, int strip,
                     StripOf<int32_t>& seeds);

  // (score - own) · scale + origin, rounded down and clamped. Returns the least. All arrays are
  // padded to a multiple of kPanel.
  int (*keys)(const int32_t* scores, const int32_t* own, const float* origins, float scale,
              int count, uint16_t* out);

  // Lists the keys up to least + span, each as its level, below kLevels, times 2¹⁶ plus its index.
  // May write kPanel past the last.
  int (*levels)(const uint16_t* keys, int count, int least, int span, int32_t* out);
};

}  // namespace pairlens
