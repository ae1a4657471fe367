// Every 64-bit Arm CPU.
#include "kernels/neon.hpp"

namespace pairlens {
namespace {

struct Isa : Neon {
  static constexpr double kByteCycles = 1. / 2;

  static Ints add_bytes(Ints sum, Ints column, Ints row) {
    const int8x16_t a = int8x16_t(column), b = int8x16_t(row);
    const int16x8_t low = vmull_s8(vget_low_s8(a), vget_low_s8(b)), high = vmull_high_s8(a, b);
    return Ints(vpadalq_s16(int32x4_t(sum), vpaddq_s16(low, high)));
  }
};

#include "kernels/logic.inc"

}  // namespace

extern const Kernel kNeon = kernel_named("neon");

}  // namespace pairlens
