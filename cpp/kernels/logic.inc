// All kernel logic, written once. Included inside a kernel's anonymous namespace, after its `Isa`.

inline Ints add_products(Ints sum, Ints a, Ints b) { return Isa::add_products(sum, a, b); }
inline Floats add_products(Floats sum, Ints a, Ints b) {
  return Isa::multiply_add(Floats(a), Floats(b), sum);
}

#include "kernels/rows.inc"
#include "kernels/sketches.inc"
#include "kernels/strips.inc"

constexpr Kernel kernel_named(const char* name) {
  return {name,
          kVectorBytes,
          Isa::kShareWorthFloats,
          Isa::kShortCycles,
          Isa::kByteCycles,
          Isa::kLargestByte,
          Isa::kBytesWrap,
          load,
          exchange,
          square,
          quantize,
          narrow,
          squares,
          classify,
          tally,
          screen,
          bound_on_least,
          gather,
          collect,
          select,
          margins,
          bands,
          add_kinds,
          occurrences,
          estimate,
          sums,
          accumulate,
          multiply,
          orthogonalize,
          draw_in,
          round_sketch,
          set_whole_terms,
          transpose,
          sift,
          scores,
          closest,
          keep_least,
          keys,
          levels};
}
