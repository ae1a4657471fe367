// Union-find without locks. A parent is always a lower node, so no race can make a cycle.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

namespace pairlens {

class Forest {
 public:
  explicit Forest(int64_t nodes) : parents_(nodes) {
    for (int64_t node = 0; node < nodes; ++node) parents_[node] = uint32_t(node);
  }

  uint32_t root(uint32_t node) {
    for (uint32_t parent; (parent = parents_[node]) != node; node = parent) {
      const uint32_t above = parents_[parent];
      if (above != parent) parents_[node].store(above, std::memory_order_relaxed);
    }
    return node;
  }

  // False if the two were joined already.
  bool join(uint32_t a, uint32_t b) {
    while ((a = root(a)) != (b = root(b))) {
      uint32_t higher = std::max(a, b);
      if (parents_[higher].compare_exchange_strong(higher, std::min(a, b))) return true;
    }
    return false;
  }

 private:
  std::vector<std::atomic<uint32_t>> parents_;
};

}  // namespace pairlens
