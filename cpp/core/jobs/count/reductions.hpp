// What is kept of the pairs' bins: totals, counts around each point, counts for each two classes.
#pragma once

#include <mutex>
#include <vector>

#include "core/filter/packed.hpp"
#include "core/jobs/count/count.hpp"

namespace pairlens {

// From bins of each kind, `stride` apart, to cumulative total, same and different.
void cumulate_kinds(int64_t* kinds, int n_radii, int stride);

// Counts slots in several copies, so that one increment seldom waits on the last.
class Histogram {
 public:
  explicit Histogram(int slots) : slots_(slots), counts_(size_t(kCopies) * slots) {}
  void add(const uint16_t* slots, int count);
  void add(int slot, int64_t pairs) { counts_[slot] += pairs; }
  // Returns the count of a slot, and clears it.
  int64_t take(int slot);

 private:
  static constexpr int kCopies = 8;
  int slots_;
  std::vector<int64_t> counts_;
};

// The outputs that all threads share.
class Reductions {
 public:
  Reductions(const Input& input, const CountRequest& request) : input_(input), out_(request) {}

  // One thread's part.
  class Local {
   public:
    Local(Reductions& shared, int threads);
    // `live` has a bit for each row with anything to count. Clobbers `bins`.
    void add(const Strip& strip, const Patch& patch, uint32_t live, StripOf<uint16_t>& bins);
    // One pair, within the last radius.
    void add(RowPair pair, int bin) {
      out_.n_classes || out_.points ? add_by_rows(pair, bin) : totals_.add(bin, 1);
    }
    // Pairs that are settled without a strip. For totals only.
    void add(Kind kind, int bin, int64_t pairs) { totals_.add(kind * stride_ + bin, pairs); }
    void merge();

   private:
    void add_by_rows(RowPair pair, int bin);
    void add_totals(const Strip&, uint32_t live, const StripOf<uint16_t>& slots);
    void prefetch_point(const Strip&, const Patch&, int64_t ahead) const;
    void add_points(const Strip&, const Patch&, const StripOf<uint16_t>& slots);
    void add_classes(const Strip&, const StripOf<uint16_t>& bins);
    void add_class_pairs(int64_t place, int64_t pairs);
    void flush_class_pair();

    Reductions& shared_;
    const CountRequest& out_;
    const int stride_;
    Histogram totals_;
    Histogram class_pair_;  // of the two classes whose counts start at `class_place_`
    int64_t class_place_ = 0;
    std::vector<int64_t> own_classes_;  // empty if too large for each thread to have its own
  };

  // Once every Local is merged: from bins to cumulative counts.
  void finish(Team& team);

 private:
  void finish_points(Team& team);
  void finish_classes(Team& team);

  const Input& input_;
  const CountRequest& out_;
  std::mutex merging_;
  StripLocks locks_;
};

}  // namespace pairlens
