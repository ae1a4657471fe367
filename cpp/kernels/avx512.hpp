// What the two AVX-512 kernels share. Each includes this once, as its first header.
#ifdef PAIRLENS_EMULATE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#undef _mm512_madd_epi16  // SIMDe 0.7 gives this alias the wrong arguments
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#else
#include <immintrin.h>
#endif

#include "kernels/kernel.hpp"

namespace pairlens {
namespace {

constexpr int kVectorBytes = 64;
#include "kernels/vectors.inc"

struct Avx512 : PlainIsa {
  static constexpr int kTileCuts = 2;  // 8 rows by 32 columns
  static constexpr int kTileVectors = 2;

  static Floats multiply_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
  template <int kVectors>
  static void write_bits(int32_t* to,
                         const uint32_t (&bits)[kVectors]) {  // straight from the masks
    char* halves = reinterpret_cast<char*>(to);
    write(halves, uint16_t(bits[0]));
    asm("" ::: "memory");
    write(halves + 2, uint16_t(kVectors > 1 ? bits[kVectors - 1] : 0));
  }
  static uint32_t unsure_bits(const uint16_t* bins) {
    return _mm512_movepi16_mask(read<__m512i>(bins));
  }
#ifndef PAIRLENS_EMULATE  // SIMDe 0.7 lacks some of these
  static uint32_t bits_at_most(Ints values, Ints most) {
    return _mm512_cmple_epi32_mask(__m512i(values), __m512i(most));
  }
  static void read_transposed(const int8_t* const* records, int start, Ints (&words)[4]) {
    __m512i quads[4];
    PAIRLENS_UNROLL
    for (int i = 0; i < 4; ++i) {
      quads[i] = _mm512_maskz_broadcast_i32x4(0xf, read<__m128i>(records[i] + start));
      PAIRLENS_UNROLL
      for (int q = 1; q < 4; ++q) {
        quads[i] = _mm512_mask_broadcast_i32x4(quads[i], __mmask16(0xf << 4 * q),
                                               read<__m128i>(records[4 * q + i] + start));
      }
    }
    const __m512i a = _mm512_maskz_unpacklo_epi32(0xffff, quads[0], quads[1]),
                  b = _mm512_maskz_unpackhi_epi32(0xffff, quads[0], quads[1]);
    const __m512i c = _mm512_maskz_unpacklo_epi32(0xffff, quads[2], quads[3]),
                  d = _mm512_maskz_unpackhi_epi32(0xffff, quads[2], quads[3]);
    words[0] = Ints(_mm512_maskz_unpacklo_epi64(0xff, a, c)),
    words[1] = Ints(_mm512_maskz_unpackhi_epi64(0xff, a, c));
    words[2] = Ints(_mm512_maskz_unpacklo_epi64(0xff, b, d)),
    words[3] = Ints(_mm512_maskz_unpackhi_epi64(0xff, b, d));
  }
  static Doubles subtract_on_multiplier(Doubles a, Doubles b) {
    return _mm512_fmsub_pd(a, _mm512_set1_pd(1), b);
  }
  static Floats read_halves(const uint16_t* from) {
    return _mm512_maskz_cvtph_ps(0xffff, read<__m256i>(from));
  }
  static Doubles read_widened(const float* from) {
    return _mm512_maskz_cvtps_pd(0xff, _mm256_loadu_ps(from));
  }
  static Doubles read_widened(const uint16_t* from) {
    return _mm512_maskz_cvtps_pd(0xff, _mm256_cvtph_ps(read<__m128i>(from)));
  }
  static uint32_t bits_at_most(Floats values, Floats most) {
    return _mm512_cmp_ps_mask(values, most, _CMP_LE_OQ);
  }
  static Ints compress(Ints values, uint32_t bits) {
    return Ints(_mm512_mask_compress_epi32(__m512i(values), __mmask16(bits), __m512i(values)));
  }
  static void transpose(Doubles (&rows)[8]) {
    Doubles twos[2][4];  // even columns, then odd
    PAIRLENS_UNROLL
    for (int r = 0; r < 4; ++r) {
      twos[0][r] = _mm512_maskz_unpacklo_pd(0xff, rows[2 * r], rows[2 * r + 1]);
      twos[1][r] = _mm512_maskz_unpackhi_pd(0xff, rows[2 * r], rows[2 * r + 1]);
    }
    const auto evens = [](Doubles a, Doubles b) {
      return _mm512_maskz_shuffle_f64x2(0xff, a, b, 0x88);
    };
    const auto odds = [](Doubles a, Doubles b) {
      return _mm512_maskz_shuffle_f64x2(0xff, a, b, 0xdd);
    };
    PAIRLENS_UNROLL
    for (int odd = 0; odd < 2; ++odd) {
      const auto [a, b, c, d] = twos[odd];
      rows[odd] = evens(evens(a, b), evens(c, d)), rows[4 + odd] = odds(evens(a, b), evens(c, d));
      rows[2 + odd] = evens(odds(a, b), odds(c, d)), rows[6 + odd] = odds(odds(a, b), odds(c, d));
    }
  }
#endif

  // Pins a running sum to one register; GCC otherwise copies or spills it in the inner loop.
  static Ints pinned(Ints sum) {
#ifndef PAIRLENS_EMULATE
    asm("" : "+v"(sum));
#endif
    return sum;
  }
  static Ints byte_total(Ints sum) { return pinned(sum); }
};

}  // namespace
}  // namespace pairlens
