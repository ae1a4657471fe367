// Intel from Haswell, AMD from Zen.
#include "kernels/avx2.hpp"

namespace pairlens {
namespace {

struct Isa : Avx2 {
  // Two products of bytes must fit an int16: 2 · 180 · 90 < 2¹⁵. Their sums are left to wrap, since
  // widening them as they come would take twice as long.
  static constexpr int kLargestByte = 90, kByteOffset = kLargestByte;
  static constexpr bool kBytesWrap = true;

  static Ints add_products(Ints sum, Ints a, Ints b) {
    // Spelled out, or GCC reassociates the sums and spills them.
    asm("vpaddd %1, %0, %0" : "+x"(sum) : "x"(_mm256_madd_epi16(__m256i(a), __m256i(b))));
    return sum;
  }
  static Ints add_bytes(Ints sum, Ints column, Ints row) {
    asm("vpaddw %1, %0, %0" : "+x"(sum) : "x"(_mm256_maddubs_epi16(__m256i(column), __m256i(row))));
    return sum;
  }
  static Ints byte_total(Ints sum) {
    return Ints(_mm256_madd_epi16(__m256i(sum), _mm256_set1_epi16(1)));
  }
};

#include "kernels/logic.inc"

}  // namespace

extern const Kernel kAvx2 = kernel_named("avx2");

}  // namespace pairlens
