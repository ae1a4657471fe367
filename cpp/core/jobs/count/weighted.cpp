#include "core/jobs/count/weighted.hpp"

#include <string_view>
#include <unordered_map>
#include <utility>

#include "core/jobs/count/reductions.hpp"

namespace pairlens {
namespace {

// The distinct rows of a set, by their bytes.
struct Distinct {
  bool find(const Matrix& matrix, int64_t most, const Team& team) {
    std::unordered_map<std::string_view, int32_t> seen;
    for (int64_t row = 0; row < matrix.rows; ++row) {
      const std::string_view bytes(matrix.data + row * matrix.row_bytes,
                                   matrix.width * size_of(matrix));
      const auto [found, is_new] = seen.try_emplace(bytes, int32_t(firsts.size()));
      if (is_new) firsts.push_back(int32_t(row));
      if (size() > most || team.stopped()) return false;
      of_row.push_back(found->second);
    }
    return true;
  }
  int64_t size() const { return int64_t(firsts.size()); }

  std::vector<int32_t> firsts, of_row;
};

// [mine][theirs]
std::vector<uint16_t> bins_between(const Distinct& mine, const Distinct& theirs,
                                   const Points& points, const Limits<double>& limits, Team& team) {
  std::vector<uint16_t> bins(mine.size() * theirs.size());
  team.share_ranges(mine.size(), 1, [&](int64_t a, int64_t) {
    std::vector<RowPair> pairs;
    for (const int32_t row : theirs.firsts) pairs.push_back({mine.firsts[a], row});
    std::vector<double> sums(pairs.size());
    points.sums(pairs.data(), theirs.size(), sums.data());
    for (int64_t b = 0; b < theirs.size(); ++b)
      bins[a * theirs.size() + b] = uint16_t(limits.bin_of(sums[b]));
  });
  return bins;
}

}  // namespace

bool count_weighted(const Input& input, Points& points, const Limits<double>& limits,
                    const CountRequest& request, int64_t most, Team& team) {
  Distinct mine, other;
  if (!mine.find(points.first, most, team)) return false;
  if (!input.within && !other.find(points.second, most, team)) return false;
  const Distinct& theirs = input.within ? mine : other;
  points.check(team);
  const std::vector<uint16_t> bins = bins_between(mine, theirs, points, limits, team);

  // How many copies the second set has of each distinct row: in all, labelled, and in one class.
  std::vector<int64_t> all(theirs.size()), labeled = all, in_class = all;
  for (int64_t row = 0; row < points.second.rows; ++row) {
    ++all[theirs.of_row[row]];
    labeled[theirs.of_row[row]] += input.second_codes[row] >= 0;
  }
  const int n_radii = request.n_radii, stride = n_radii + 1;
  // Adds the pairs of one row, so many times over.
  const auto add_pairs = [&](int32_t row, int64_t times, int64_t* kinds) {
    const uint16_t* to = &bins[mine.of_row[row] * theirs.size()];
    const bool has_label = input.first_codes[row] >= 0;
    for (int64_t b = 0; b < theirs.size(); ++b) {
      kinds[to[b]] += times * (all[b] - has_label * labeled[b]);
      kinds[kSame * stride + to[b]] += times * has_label * in_class[b];
      kinds[kDifferent * stride + to[b]] += times * has_label * (labeled[b] - in_class[b]);
    }
    if (input.within) kinds[has_label * kSame * stride] -= times;  // itself, at distance 0
  };

  const Order rows = order_by(input.first_codes, points.first.rows);
  const Order columns = order_by(input.second_codes, points.second.rows);
  std::vector<int64_t> totals(kKinds * stride), copies(mine.size());
  std::vector<int32_t> leaders(mine.size());
  for (size_t begin = 0, end = 0, j = 0; begin < rows.size() && !team.stopped(); begin = end) {
    const int32_t code = input.first_codes[rows[begin]];
    std::fill(in_class.begin(), in_class.end(), 0);
    for (; j < columns.size() && input.second_codes[columns[j]] <= code; ++j) {
      in_class[theirs.of_row[columns[j]]] += input.second_codes[columns[j]] == code;
    }
    for (; end < rows.size() && input.first_codes[rows[end]] == code; ++end) {
      if (!copies[mine.of_row[rows[end]]]++) leaders[mine.of_row[rows[end]]] = rows[end];
    }
    for (size_t i = begin; i < end; ++i) {
      const int32_t row = rows[i], a = mine.of_row[row];
      if (row == leaders[a]) add_pairs(row, std::exchange(copies[a], 0), totals.data());
      if (!request.points) continue;
      int64_t* around = request.points + int64_t(row) * kKinds * stride;
      if (row == leaders[a]) {
        add_pairs(row, 1, around);
        cumulate_kinds(around, n_radii, stride);
      } else {
        std::copy_n(request.points + int64_t(leaders[a]) * kKinds * stride, kKinds * stride,
                    around);
      }
    }
  }
  cumulate_kinds(totals.data(), n_radii, stride);
  for (int i = 0; i < kKinds * n_radii; ++i) {
    request.counts[i] = totals[i / n_radii * stride + i % n_radii] / (input.within ? 2 : 1);
  }
  return true;
}

}  // namespace pairlens
