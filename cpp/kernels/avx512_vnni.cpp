// Intel from Cascade Lake, AMD from Zen 4.
#include "kernels/avx512.hpp"

namespace pairlens {
namespace {

struct Isa : Avx512 {
  static constexpr double kShortCycles = 1. / 32, kByteCycles = 1. / 32;
  static constexpr int kByteOffset = kLargestByte;

  static Ints add_products(Ints sum, Ints a, Ints b) {
    return pinned(Ints(_mm512_dpwssd_epi32(__m512i(sum), __m512i(a), __m512i(b))));
  }
  static Ints add_bytes(Ints sum, Ints column, Ints row) {
    return pinned(Ints(_mm512_dpbusd_epi32(__m512i(sum), __m512i(column), __m512i(row))));
  }
};

#include "kernels/logic.inc"

}  // namespace

extern const Kernel kAvx512Vnni = kernel_named("avx512_vnni");

}  // namespace pairlens
