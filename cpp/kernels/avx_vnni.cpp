// Intel from Alder Lake, where there is no AVX-512.
#ifdef PAIRLENS_EMULATE
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/dpwssd.h>
#endif

#include "kernels/avx2.hpp"

namespace pairlens {
namespace {

struct Isa : Avx2 {
  static constexpr int kByteOffset = kLargestByte;

#ifdef PAIRLENS_EMULATE
  static Ints add_products(Ints sum, Ints a, Ints b) {
    return Ints(simde_mm256_dpwssd_epi32(__m256i(sum), __m256i(a), __m256i(b)));
  }
  static Ints add_bytes(Ints sum, Ints column, Ints row) {
    return Ints(simde_mm256_dpbusd_epi32(__m256i(sum), __m256i(column), __m256i(row)));
  }
#else
  // Spelled out, or GCC copies the sums in the inner loop.
  static Ints add_products(Ints sum, Ints a, Ints b) {
    asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
  }
  static Ints add_bytes(Ints sum, Ints column, Ints row) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(column), "x"(row));
    return sum;
  }
  static Ints byte_total(Ints sum) {
    asm("" : "+x"(sum));
    return sum;
  }
#endif
};

#include "kernels/logic.inc"

}  // namespace

extern const Kernel kAvxVnni = kernel_named("avx_vnni");

}  // namespace pairlens
