// Arm with the dot product of bytes: Apple silicon, Graviton from 2.
#include "kernels/neon.hpp"

namespace pairlens {
namespace {

struct Isa : Neon {
  static constexpr double kByteCycles = 1. / 8;

  static Ints add_bytes(Ints sum, Ints column, Ints row) {
    return Ints(vdotq_s32(int32x4_t(sum), int8x16_t(column), int8x16_t(row)));
  }
};

#include "kernels/logic.inc"

}  // namespace

extern const Kernel kNeonDot = kernel_named("neon_dot");

}  // namespace pairlens
