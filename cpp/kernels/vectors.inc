// Vector types of kVectorBytes bytes. Included inside a kernel's anonymous namespace.

#if defined(__SANITIZE_ADDRESS__) || defined(PAIRLENS_EMULATE)
#define PAIRLENS_UNROLL  // these builds are for tests, and would take minutes to compile
#define PAIRLENS_FLAT
#else
#define PAIRLENS_FLAT __attribute__((flatten, noinline))
#define PAIRLENS_UNROLL _Pragma("GCC unroll 16")
#endif

using Shorts = int16_t __attribute__((vector_size(kVectorBytes)));
using Wrapping = uint16_t __attribute__((vector_size(kVectorBytes)));
using Ints = int32_t __attribute__((vector_size(kVectorBytes)));
using Floats = float __attribute__((vector_size(kVectorBytes)));
using Doubles = double __attribute__((vector_size(kVectorBytes)));

constexpr int kLanes = kVectorBytes / 4;
constexpr int kDoubleLanes = kVectorBytes / 8;

template <class Vector>
inline Vector read(const void* from) {
  Vector value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class Vector>
inline void write(void* to, Vector value) {
  __builtin_memcpy(to, &value, sizeof value);
}

template <class T>
inline T smaller(T a, T b) {
  return a < b ? a : b;
}

template <class T>
inline T larger(T a, T b) {
  return a > b ? a : b;
}

// Folds the lanes in halves, which takes a few shuffles where a loop would take one add a lane.
template <class T, int kCount, class Vector, class Combine>
inline T fold(Vector vector, Combine combine) {
  if constexpr (kCount == 2) {
    return combine(T(vector[0]), T(vector[1]));
  } else {
    typedef T Half __attribute__((vector_size(sizeof(T) * kCount / 2)));
    union {
      Vector whole;
      Half halves[2];
    } parts = {vector};
    return fold<T, kCount / 2>(combine(parts.halves[0], parts.halves[1]), combine);
  }
}

template <class T, class Vector>
inline T sum_of(Vector vector) {
  return fold<T, sizeof(Vector) / sizeof(T)>(vector, [](auto a, auto b) { return a + b; });
}

// Primitives in plain C++. A kernel derives its `Isa` from this and replaces what it does better.
struct PlainIsa {
  // The register tile: a panel is cut into kTileCuts groups of rows, each kTileVectors wide.
  static constexpr int kTileCuts = 8;
  static constexpr int kTileVectors = kPanel / kLanes;
  // With more of the pairs than this in the band of int16, a float32 filter is quicker.
  static constexpr double kShareWorthFloats = 0.12;
  static constexpr double kShortCycles = 0.5, kByteCycles = 1;

  // sum + the dot product of the two int16 in each lane.
  static Ints add_products(Ints sum, Ints a, Ints b) {
    using Unsigned = uint32_t __attribute__((vector_size(kVectorBytes)));
    const auto low = [](Ints pair) { return Ints(Unsigned(pair) << 16) >> 16; };
    return sum + low(a) * low(b) + (a >> 16) * (b >> 16);
  }

  // A sketch's bytes lie within ± kLargestByte, and a column holds kByteOffset less each.
  static constexpr int kLargestByte = 127, kByteOffset = 0;
  static constexpr bool kBytesWrap = false;

  // sum + the dot product of the four bytes in each lane, once byte_total has been taken. If bytes
  // wrap, that is right modulo 2¹⁶, and exact for one product added to zero.
  static Ints add_bytes(Ints sum, Ints column, Ints row) {
    return add_products(add_products(sum, even_bytes(column), even_bytes(row)), odd_bytes(column),
                        odd_bytes(row));
  }
  static Ints byte_total(Ints sum) { return sum; }
  static Ints odd_bytes(Ints bytes) { return Ints(Shorts(bytes) >> 8); }
  static Ints even_bytes(Ints bytes) { return odd_bytes(Ints(Wrapping(bytes) << 8)); }

  // Four words, from this byte on, of a record for each lane.
  static void read_transposed(const int8_t* const* records, int start, Ints (&words)[4]) {
    for (int i = 0; i < 4; ++i) {
      for (int lane = 0; lane < kLanes; ++lane)
        words[i][lane] = read<int32_t>(records[lane] + start + 4 * i);
    }
  }

  // Fused or not: the bands allow both.
  static Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }

  // a - b to the last bit, as a · 1 - b where that leaves the adders free.
  static Doubles subtract_on_multiplier(Doubles a, Doubles b) { return a - b; }

  static Floats read_halves(const uint16_t* from) {
    Floats floats;
    for (int lane = 0; lane < kLanes; ++lane) floats[lane] = half_to_float(from[lane]);
    return floats;
  }

  static void transpose(Doubles (&rows)[kDoubleLanes]) {
    for (int a = 0; a < kDoubleLanes; ++a) {
      for (int b = 0; b < a; ++b) {
        const double held = rows[a][b];
        rows[a][b] = rows[b][a], rows[b][a] = held;
      }
    }
  }

  static Doubles read_widened(const float* from) {
    Doubles doubles;
    for (int lane = 0; lane < kDoubleLanes; ++lane) doubles[lane] = from[lane];
    return doubles;
  }
  static Doubles read_widened(const uint16_t* from) {
    Doubles doubles;
    for (int lane = 0; lane < kDoubleLanes; ++lane) doubles[lane] = half_to_float(from[lane]);
    return doubles;
  }

  template <class Vector>
  static uint32_t bits_at_most(Vector values, Vector most) {
    uint32_t bits = 0;
    for (int lane = 0; lane < kLanes; ++lane) bits |= uint32_t(values[lane] <= most[lane]) << lane;
    return bits;
  }

  // Writes the bits of some vectors, end to end.
  template <int kVectors>
  static void write_bits(int32_t* to, const uint32_t (&bits)[kVectors]) {
    uint32_t all = 0;
    for (int v = 0; v < kVectors; ++v) all |= bits[v] << v * kLanes;
    *to = int32_t(all);
  }

  // Moves the lanes whose bits are set to the front.
  static Ints compress(Ints values, uint32_t bits) {
    int32_t kept[kLanes] = {};
    for (int lane = 0, count = 0; lane < kLanes; count += bits >> lane++ & 1)
      kept[count] = values[lane];
    return read<Ints>(kept);
  }

  // A bit for each of 32 bins, set where it is unsure.
  static uint32_t unsure_bits(const uint16_t* bins) {
    uint32_t bits = 0;
    for (int i = 0; i < 32; ++i) bits |= uint32_t(bins[i] >> 15) << i;
    return bits;
  }
};
