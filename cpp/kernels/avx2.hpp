// What the two kernels of 256 bits share. Each includes this once.
#include <immintrin.h>

#include "kernels/kernel.hpp"

namespace pairlens {
namespace {

constexpr int kVectorBytes = 32;
#include "kernels/vectors.inc"

// For each 8 bits, the lanes that are set, a byte each.
struct SetLanes {
  constexpr SetLanes() {
    for (int bits = 0; bits < 256; ++bits) {
      for (int lane = 8; lane--;) {
        if (bits >> lane & 1) of[bits] = of[bits] << 8 | lane;
      }
    }
  }
  int64_t of[256] = {};
};
constexpr SetLanes kSetLanes;

struct Avx2 : PlainIsa {
  static constexpr int kTileCuts = 3;  // 5, 5 and 6 rows by 16 columns
  // Its float32 tile is little slower. Set on a Zen 3, with ResNet-18 and MiniLM embeddings.
  static constexpr double kShareWorthFloats = 0.04;
  static constexpr double kShortCycles = 1. / 14, kByteCycles = 1. / 14;

  static Floats multiply_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
  static Doubles subtract_on_multiplier(Doubles a, Doubles b) {
    return _mm256_fmsub_pd(a, _mm256_set1_pd(1), b);
  }
  static Floats read_halves(const uint16_t* from) { return _mm256_cvtph_ps(read<__m128i>(from)); }
  static Doubles read_widened(const float* from) { return _mm256_cvtps_pd(_mm_loadu_ps(from)); }
  static Doubles read_widened(const uint16_t* from) {
    return _mm256_cvtps_pd(_mm_cvtph_ps(_mm_cvtsi64_si128(read<int64_t>(from))));
  }
  static void transpose(Doubles (&rows)[4]) {
    const Doubles a = _mm256_unpacklo_pd(rows[0], rows[1]),
                  b = _mm256_unpackhi_pd(rows[0], rows[1]);
    const Doubles c = _mm256_unpacklo_pd(rows[2], rows[3]),
                  d = _mm256_unpackhi_pd(rows[2], rows[3]);
    rows[0] = _mm256_permute2f128_pd(a, c, 0x20), rows[2] = _mm256_permute2f128_pd(a, c, 0x31);
    rows[1] = _mm256_permute2f128_pd(b, d, 0x20), rows[3] = _mm256_permute2f128_pd(b, d, 0x31);
  }
  static uint32_t bits_at_most(Floats values, Floats most) {
    return uint32_t(_mm256_movemask_ps(_mm256_cmp_ps(values, most, _CMP_LE_OQ)));
  }
  static uint32_t bits_at_most(Ints values, Ints most) {
    return uint32_t(_mm256_movemask_ps(Floats(values > most))) ^ 0xff;
  }
  static void read_transposed(const int8_t* const* records, int start, Ints (&words)[4]) {
    __m256i quads[4];
    PAIRLENS_UNROLL
    for (int i = 0; i < 4; ++i)
      quads[i] = _mm256_set_m128i(read<__m128i>(records[4 + i] + start),
                                  read<__m128i>(records[i] + start));
    const __m256i a = _mm256_unpacklo_epi32(quads[0], quads[1]),
                  b = _mm256_unpackhi_epi32(quads[0], quads[1]);
    const __m256i c = _mm256_unpacklo_epi32(quads[2], quads[3]),
                  d = _mm256_unpackhi_epi32(quads[2], quads[3]);
    words[0] = Ints(_mm256_unpacklo_epi64(a, c)), words[1] = Ints(_mm256_unpackhi_epi64(a, c));
    words[2] = Ints(_mm256_unpacklo_epi64(b, d)), words[3] = Ints(_mm256_unpackhi_epi64(b, d));
  }
  static Ints compress(Ints values, uint32_t bits) {
    const __m256i lanes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(kSetLanes.of[bits]));
    return Ints(_mm256_permutevar8x32_epi32(__m256i(values), lanes));
  }
  static uint32_t unsure_bits(const uint16_t* bins) {
    const __m256i bytes = _mm256_packs_epi16(read<__m256i>(bins), read<__m256i>(bins + 16));
    return uint32_t(_mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, 0xd8)));
  }
};

}  // namespace
}  // namespace pairlens
