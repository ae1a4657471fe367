// Every x86-64 CPU.
#include <emmintrin.h>

#include "kernels/kernel.hpp"

namespace pairlens {
namespace {

constexpr int kVectorBytes = 16;
#include "kernels/vectors.inc"

struct Isa : PlainIsa {
  static constexpr double kShortCycles = 1. / 7, kByteCycles = 1. / 3;

  static Ints add_products(Ints sum, Ints a, Ints b) {
    return sum + Ints(_mm_madd_epi16(__m128i(a), __m128i(b)));
  }
  static Ints add_bytes(Ints sum, Ints column, Ints row) {
    return add_products(add_products(sum, even_bytes(column), even_bytes(row)), odd_bytes(column),
                        odd_bytes(row));
  }
  using PlainIsa::bits_at_most;
  static uint32_t bits_at_most(Ints values, Ints most) {
    return uint32_t(_mm_movemask_ps(Floats(values <= most)));
  }
  static uint32_t unsure_bits(const uint16_t* bins) {
    const auto sixteen = [](const uint16_t* at) {
      return uint32_t(_mm_movemask_epi8(_mm_packs_epi16(read<__m128i>(at), read<__m128i>(at + 8))));
    };
    return sixteen(bins) | sixteen(bins + 16) << 16;
  }
};

#include "kernels/logic.inc"

}  // namespace

extern const Kernel kSse2 = kernel_named("sse2");

}  // namespace pairlens
