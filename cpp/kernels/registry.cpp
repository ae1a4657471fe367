#include "kernels/registry.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace pairlens {

extern const Kernel kAvx512Vnni, kAvx512, kAvxVnni, kAvx2, kSse2, kNeonDot, kNeon, kPortable;

namespace {

std::vector<const Kernel*> detect() {
#ifdef __x86_64__
  // Every CPU with AVX2 and FMA has F16C, which older compilers cannot ask about.
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi");
#ifdef PAIRLENS_EMULATE
  const bool avx512 = true, vnni = true;
  [[maybe_unused]] const bool avx_vnni = avx2;
#else
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  const bool vnni = avx512 && __builtin_cpu_supports("avx512vnni");
  unsigned eax = 0, others[3];
  __get_cpuid_count(7, 1, &eax, &others[0], &others[1], &others[2]);
  [[maybe_unused]] const bool avx_vnni = avx2 && eax >> 4 & 1;
#endif
#elif defined(__aarch64__) && defined(__linux__)
  const bool dot = getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#elif defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
  const bool dot = true;
#elif defined(__aarch64__)
  const bool dot = false;
#endif
  const std::pair<const Kernel*, bool> table[] = {
#if defined(__x86_64__)
      {&kAvx512Vnni, vnni},  {&kAvx512, avx512},
#ifdef PAIRLENS_AVX_VNNI
      {&kAvxVnni, avx_vnni},
#endif
      {&kAvx2, avx2},        {&kSse2, true},
#elif defined(__aarch64__)
      {&kNeonDot, dot},
      {&kNeon, true},
#endif
      {&kPortable, true},
  };
  std::vector<const Kernel*> usable;
  for (const auto& [kernel, supported] : table) {
    if (supported) usable.push_back(kernel);
  }
  return usable;
}

}  // namespace

const std::vector<const Kernel*>& usable_kernels() {
  static const std::vector<const Kernel*> kernels = detect();
  return kernels;
}

const Kernel& chosen_kernel() {
  const char* forced = std::getenv("PAIRLENS_KERNEL");
  if (!forced || !*forced) return *usable_kernels().front();
  std::string names;
  for (const Kernel* kernel : usable_kernels()) {
    if (std::string(forced) == kernel->name) return *kernel;
    names += (names.empty() ? "" : ", ") + std::string(kernel->name);
  }
  throw std::invalid_argument("PAIRLENS_KERNEL is '" + std::string(forced) +
                              "', but this CPU runs only: " + names);
}

}  // namespace pairlens
