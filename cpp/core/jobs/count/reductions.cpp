#include "core/jobs/count/reductions.hpp"

#include <numeric>
#include <utility>

namespace pairlens {
namespace {

constexpr int64_t kOwnClassBytes = 16 << 20;  // over all threads

int run_end(const int32_t* codes, int begin, int end) {
  return int(
      std::find_if(codes + begin, codes + end, [&](int32_t c) { return c != codes[begin]; }) -
      codes);
}

}  // namespace

void cumulate_kinds(int64_t* kinds, int n_radii, int stride) {
  int64_t sums[kKinds] = {};
  for (int k = 0; k < n_radii; ++k) {
    for (int kind = 0; kind < kKinds; ++kind) sums[kind] += kinds[kind * stride + k];
    kinds[k] = sums[kUnlabeled] + sums[kSame] + sums[kDifferent];
    kinds[kSame * stride + k] = sums[kSame];
    kinds[kDifferent * stride + k] = sums[kDifferent];
  }
}

void Histogram::add(const uint16_t* slots, int count) {
  int64_t* copies[kCopies];
  for (int c = 0; c < kCopies; ++c) copies[c] = counts_.data() + size_t(c) * slots_;
  int i = 0;
  for (; i + 16 <= count; i += 16) {
#pragma GCC unroll 16
    for (int c = 0; c < 16; ++c) ++copies[c % kCopies][slots[i + c]];
  }
  for (; i < count; ++i) ++copies[0][slots[i]];
}

int64_t Histogram::take(int slot) {
  int64_t sum = 0;
  for (int c = 0; c < kCopies; ++c) sum += std::exchange(counts_[size_t(c) * slots_ + slot], 0);
  return sum;
}

Reductions::Local::Local(Reductions& shared, int threads)
    : shared_(shared),
      out_(shared.out_),
      stride_(out_.n_radii + 1),
      totals_(kKinds * stride_),
      class_pair_(out_.by_class ? stride_ : 0) {
  if (!out_.by_class) return;
  const int64_t size = out_.n_classes * out_.n_classes * out_.n_radii;
  if (size * 8 * threads <= kOwnClassBytes) own_classes_.resize(size);
}

void Reductions::Local::add(const Strip& strip, const Patch& patch, uint32_t live,
                            StripOf<uint16_t>& bins) {
  if (out_.by_class) add_classes(strip, bins);
  if (out_.n_classes) shared_.input_.kernel->add_kinds(strip.input, uint16_t(stride_), bins);
  if (out_.points) return shared_.locks_.holding(strip, [&] { add_points(strip, patch, bins); });
  add_totals(strip, live, bins);
}

void Reductions::Local::add_by_rows(RowPair pair, int bin) {
  const Input& input = shared_.input_;
  const int32_t a = input.first_codes[pair.first], b = input.second_codes[pair.second];
  const int slot = by_kind(a, b, kUnlabeled, kSame, kDifferent) * stride_ + bin;
  if (out_.by_class && (a | b) >= 0)
    add_class_pairs((a * out_.n_classes + b) * out_.n_radii + bin, 1);
  if (!out_.points) return totals_.add(slot, 1);
  const auto add_around = [&](int64_t row) {
    __atomic_fetch_add(out_.points + row * kKinds * stride_ + slot, 1, __ATOMIC_RELAXED);
  };
  add_around(pair.first);
  if (input.within) add_around(pair.second);
}

void Reductions::Local::add_totals(const Strip& strip, uint32_t live,
                                   const StripOf<uint16_t>& slots) {
  const Kernel& kernel = *shared_.input_.kernel;
  const int n_kinds = out_.n_classes ? kKinds : 1;
  // For a few slots, one vector pass for each is quicker than an increment for each pair.
  if (n_kinds * out_.n_radii * 32 > __builtin_popcount(live) * kernel.vector_bytes) {
    for (; live; live &= live - 1) totals_.add(slots[__builtin_ctz(live)], strip.n_columns);
    return;
  }
  for (int kind = 0; kind < n_kinds; ++kind) {
    for (int slot = kind * stride_; slot < kind * stride_ + out_.n_radii; ++slot) {
      totals_.add(slot, kernel.occurrences(slots, strip.input.n_columns, uint16_t(slot)));
    }
  }
}

// The row that lies `ahead` of the strip's first column, within one set.
void Reductions::Local::prefetch_point(const Strip& strip, const Patch& patch,
                                       int64_t ahead) const {
  constexpr int kLongest = 128;  // with more, most of a histogram is never touched
  if (strip.column + ahead >= shared_.input_.first.rows || out_.n_radii > kLongest) return;
  const Kind kind = by_kind(strip.input.rows.codes[0], strip.input.columns.codes[ahead], kUnlabeled,
                            kSame, kDifferent);
  const int64_t* bins = out_.points + (int64_t(patch.columns[ahead]) * kKinds + kind) * stride_;
  for (int k = 0; k < stride_; k += 8) __builtin_prefetch(bins + k, 1, 2);
}

void Reductions::Local::add_points(const Strip& strip, const Patch& patch,
                                   const StripOf<uint16_t>& slots) {
  constexpr int kGroup = 8;  // rows whose histograms are held in registers

  int64_t* const points = out_.points;
  const int64_t size = kKinds * stride_;
  const int n_columns = strip.n_columns;
  const int32_t* columns = strip.within ? patch.columns : nullptr;
  for (int top = 0; top < strip.n_rows; top += kGroup) {
    int64_t* rows[kGroup];
    for (int r = 0; r < kGroup; ++r) {
      // A row past the end holds only bins beyond every radius, which any row can absorb.
      rows[r] = points + patch.rows[std::min(top + r, strip.n_rows - 1)] * size;
    }
    const auto* group = &slots[top];
    if (!columns) {
      for (int j = 0; j < n_columns; ++j) {
#pragma GCC unroll 8
        for (int r = 0; r < kGroup; ++r) ++rows[r][group[r][j]];
      }
      continue;
    }
    for (int j = 0; j < n_columns; ++j) {
      // Each row that passes this block of columns fetches one column of the next.
      if (j % 32 == 0) {
        prefetch_point(strip, patch, n_columns + (strip.row + top + j / 32) % kStripColumns);
      }
      int64_t* column = points + columns[j] * size;
#pragma GCC unroll 8
      for (int r = 0; r < kGroup; ++r) {
        const uint16_t slot = group[r][j];
        ++rows[r][slot];
        ++column[slot];
      }
    }
  }
}

// Rows are grouped by label, so a strip falls into a few rectangles of two classes each.
void Reductions::Local::add_classes(const Strip& strip, const StripOf<uint16_t>& bins) {
  const int32_t *mine = strip.input.rows.codes, *theirs = strip.input.columns.codes;
  const int n_radii = out_.n_radii;
  for (int top = 0, bottom; top < strip.n_rows; top = bottom) {
    bottom = run_end(mine, top, strip.n_rows);
    for (int left = 0, right; left < strip.n_columns; left = right) {
      right = run_end(theirs, left, strip.n_columns);
      if (mine[top] < 0 || theirs[left] < 0) continue;
      const int64_t place = (mine[top] * out_.n_classes + theirs[left]) * n_radii;
      if (place != class_place_ && (bottom - top) * (right - left) > n_radii) {
        flush_class_pair();
        class_place_ = place;
      }
      for (int r = top; r < bottom; ++r) {
        if (place == class_place_) {
          class_pair_.add(&bins[r][left], right - left);
          continue;
        }
        for (int j = left; j < right; ++j) {
          if (bins[r][j] < n_radii) add_class_pairs(place + bins[r][j], 1);
        }
      }
    }
  }
}

void Reductions::Local::add_class_pairs(int64_t place, int64_t pairs) {
  if (own_classes_.empty()) {
    __atomic_fetch_add(out_.by_class + place, pairs, __ATOMIC_RELAXED);
  } else {
    own_classes_[place] += pairs;
  }
}

void Reductions::Local::flush_class_pair() {
  for (int k = 0; k < out_.n_radii; ++k) {
    if (const int64_t pairs = class_pair_.take(k)) add_class_pairs(class_place_ + k, pairs);
  }
}

void Reductions::Local::merge() {
  if (out_.by_class) flush_class_pair();
  const std::scoped_lock lock(shared_.merging_);
  for (size_t i = 0; i < own_classes_.size(); ++i) out_.by_class[i] += own_classes_[i];
  for (int kind = 0; kind < kKinds; ++kind) {
    for (int k = 0; k < out_.n_radii; ++k) {
      out_.counts[kind * out_.n_radii + k] += totals_.take(kind * stride_ + k);
    }
  }
}

void Reductions::finish(Team& team) {
  if (out_.by_class) finish_classes(team);
  if (out_.points) return finish_points(team);
  cumulate_kinds(out_.counts, out_.n_radii, out_.n_radii);
}

void Reductions::finish_points(Team& team) {
  const int n_radii = out_.n_radii, stride = n_radii + 1;
  team.share_ranges(input_.first.rows, 1024, [&](int64_t begin, int64_t end) {
    std::vector<int64_t> sums(kKinds * stride);
    for (int64_t row = begin; row < end; ++row) {
      int64_t* kinds = out_.points + row * kKinds * stride;
      cumulate_kinds(kinds, n_radii, stride);
      for (size_t slot = 0; slot < sums.size(); ++slot) sums[slot] += kinds[slot];
    }
    const std::scoped_lock lock(merging_);
    for (int kind = 0; kind < kKinds; ++kind) {
      for (int k = 0; k < n_radii; ++k) out_.counts[kind * n_radii + k] += sums[kind * stride + k];
    }
  });
  if (!input_.within) return;
  for (int i = 0; i < kKinds * n_radii; ++i) out_.counts[i] /= 2;  // each pair has two ends
}

void Reductions::finish_classes(Team& team) {
  const int64_t n_classes = out_.n_classes, n_radii = out_.n_radii;
  const bool within = input_.within;
  team.share_ranges(n_classes, 1, [&](int64_t a, int64_t) {
    for (int64_t b = within ? a : 0; b < n_classes; ++b) {
      int64_t* bins = out_.by_class + (a * n_classes + b) * n_radii;
      int64_t* mirror = out_.by_class + (b * n_classes + a) * n_radii;
      const bool mirrored = within && a != b;
      if (mirrored) std::transform(bins, bins + n_radii, mirror, bins, std::plus());
      std::partial_sum(bins, bins + n_radii, bins);
      if (mirrored) std::copy_n(bins, n_radii, mirror);
    }
  });
}

}  // namespace pairlens
