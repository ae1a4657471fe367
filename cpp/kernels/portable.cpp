// Any CPU that GCC or Clang targets.
#include "kernels/kernel.hpp"

namespace pairlens {
namespace {

constexpr int kVectorBytes = 16;
#include "kernels/vectors.inc"

using Isa = PlainIsa;

#include "kernels/logic.inc"

}  // namespace

extern const Kernel kPortable = kernel_named("portable");

}  // namespace pairlens
