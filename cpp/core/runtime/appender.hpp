// An output to which threads append, in no order.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace pairlens {

template <class T>
class Appender {
 public:
  Appender(T* items, int64_t room) : items_(items), room_(room) {}

  // Drops what there is no room for.
  void append(const T* items, int64_t count) {
    if (!count) return;
    const int64_t start = offered_.fetch_add(count, std::memory_order_relaxed);
    if (start < room_) std::copy_n(items, std::min(count, room_ - start), items_ + start);
  }

  bool is_full() const { return offered_.load(std::memory_order_relaxed) >= room_; }
  int64_t size() const { return std::min<int64_t>(offered_, room_); }

 private:
  T* const items_;
  const int64_t room_;
  alignas(64) std::atomic<int64_t> offered_{0};
};

}  // namespace pairlens
