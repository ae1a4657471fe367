// What the two kernels for 64-bit Arm share. Each includes this once.
#include <arm_neon.h>

#include "kernels/kernel.hpp"

namespace pairlens {
namespace {

constexpr int kVectorBytes = 16;
#include "kernels/vectors.inc"

struct Neon : PlainIsa {
  static constexpr int kTileCuts = 4;  // 4 rows by 16 columns
  static constexpr double kShortCycles = 1. / 4;

  // NEON has no pairwise multiply-add of int16, so the pairs are split. The splits do not depend
  // on the other operand, and the compiler does each once for a tile.
  static Ints add_products(Ints sum, Ints a, Ints b) {
    const int32x4_t x = int32x4_t(a), y = int32x4_t(b);
    const int32x4_t low = vmlal_s16(int32x4_t(sum), vmovn_s32(x), vmovn_s32(y));
    return Ints(vmlal_s16(low, vshrn_n_s32(x, 16), vshrn_n_s32(y, 16)));
  }
  static Floats multiply_add(Floats a, Floats b, Floats c) {
    return Floats(vfmaq_f32(float32x4_t(c), float32x4_t(a), float32x4_t(b)));
  }
  static Floats read_halves(const uint16_t* from) {
    return Floats(vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from))));
  }
  using PlainIsa::bits_at_most;
  static uint32_t bits_at_most(Ints values, Ints most) {
    return vaddvq_u32(uint32x4_t((values <= most) & Ints{1, 2, 4, 8}));
  }
  static uint32_t unsure_bits(const uint16_t* bins) {
    const uint16x8_t weights = {1, 2, 4, 8, 16, 32, 64, 128};
    uint32_t bits = 0;
    for (int i = 0; i < 32; i += 8) {
      bits |= uint32_t(vaddvq_u16(vmulq_u16(vshrq_n_u16(vld1q_u16(bins + i), 15), weights))) << i;
    }
    return bits;
  }
};

}  // namespace
}  // namespace pairlens
