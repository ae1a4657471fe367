// Large arrays that are written before they are read.
#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>

namespace pairlens {

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

template <class T>
using Buffer = std::unique_ptr<T[], Free>;

// On a cache line, and if large on huge pages, which spare most faults and TLB misses.
template <class T>
Buffer<T> allocate(size_t count) {
  constexpr size_t kHugePage = 2 << 20;
  const size_t alignment = count * sizeof(T) >= 2 * kHugePage ? kHugePage : 64;
  const size_t bytes = (count * sizeof(T) + alignment - 1) / alignment * alignment;
  void* memory = std::aligned_alloc(alignment, bytes);
  if (!memory) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return Buffer<T>(static_cast<T*>(memory));
}

// Asks for these bytes, into the L2 cache.
inline void prefetch(const void* start, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += 64)
    __builtin_prefetch(static_cast<const char*>(start) + at, 0, 2);
}

}  // namespace pairlens
