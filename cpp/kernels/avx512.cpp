// Intel Skylake-SP.
#include "kernels/avx512.hpp"

namespace pairlens {
namespace {

struct Isa : Avx512 {
  static constexpr double kShortCycles = 1. / 20, kByteCycles = 1. / 20;
  // As in avx2.cpp.
  static constexpr int kLargestByte = 90, kByteOffset = kLargestByte;
  static constexpr bool kBytesWrap = true;

  static Ints add_products(Ints sum, Ints a, Ints b) {
    return pinned(sum + Ints(_mm512_madd_epi16(__m512i(a), __m512i(b))));
  }
  static Ints add_bytes(Ints sum, Ints column, Ints row) {
    return pinned(
        Ints(Wrapping(sum) + Wrapping(_mm512_maddubs_epi16(__m512i(column), __m512i(row)))));
  }
  static Ints byte_total(Ints sum) {
    return Ints(_mm512_madd_epi16(__m512i(pinned(sum)), _mm512_set1_epi16(1)));
  }
};

#include "kernels/logic.inc"

}  // namespace

extern const Kernel kAvx512 = kernel_named("avx512");

}  // namespace pairlens
