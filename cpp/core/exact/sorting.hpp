// The order of anything that has a `distance` and a `row`: nearest first, ties to the lower row.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

namespace pairlens {

constexpr auto precedes = [](const auto& a, const auto& b) {
  return a.distance < b.distance || (a.distance == b.distance && a.row < b.row);
};

// Deals the items into even buckets first: std::sort alone mispredicts a branch in two.
template <class Item>
class NearestFirst {
 public:
  void sort(Item* items, int64_t count) {
    if (std::is_sorted(items, items + count, precedes)) return;
    double least = HUGE_VAL, most = 0;
    for (int64_t i = 0; i < count; ++i) {
      least = std::min(least, items[i].distance);
      most = std::max(most, items[i].distance);
    }
    const int64_t n_buckets = kBucketsAnItem * count;
    const double scale = double(n_buckets) / (most - least);
    if (!(scale > 0 && scale <= DBL_MAX)) return std::sort(items, items + count, precedes);
    const auto bucket = [&](const Item& item) { return int64_t((item.distance - least) * scale); };
    unsorted_.assign(items, items + count);
    starts_.assign(n_buckets + 2, 0);
    for (const Item& item : unsorted_) ++starts_[bucket(item) + 1];
    int32_t sum = 0, fullest = 0;
    for (int32_t& start : starts_) fullest = std::max(fullest, start), start = sum += start;
    for (const Item& item : unsorted_) items[starts_[bucket(item)]++] = item;
    for (int64_t b = 0, begin = 0; fullest > kMostToInsert && b <= n_buckets;
         begin = starts_[b++]) {
      if (starts_[b] - begin > kMostToInsert)
        std::sort(items + begin, items + starts_[b], precedes);
    }
    for (int64_t i = 1; i < count; ++i) {
      if (items[i].distance > items[i - 1].distance) continue;
      const Item item = items[i];
      int64_t j = i;
      for (; j && precedes(item, items[j - 1]); --j) items[j] = items[j - 1];
      items[j] = item;
    }
  }

 private:
  // Distances crowd into a small part of their range.
  static constexpr int kBucketsAnItem = 4, kMostToInsert = 32;

  std::vector<Item> unsorted_;
  std::vector<int32_t> starts_;
};

}  // namespace pairlens
