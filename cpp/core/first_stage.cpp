#include "core/first_stage.hpp"

namespace pairlens {
namespace {

constexpr double kProductsWorthASample = 1e9;
constexpr int kSampleRows = 96;  // from each set: enough to see one pair in 3,000
constexpr int64_t kStep = 16, kMostLeading = 1024;
// Costs, in products of the first stage. Set on ResNet-18 features and MiniLM sentence embeddings.
constexpr double kRecheckAColumn = 24, kRecheckAPair = 4000;
// Half the band of int16 as a share of the median sum, and the pairs in it at which float32 pays.
constexpr double kUsualBand = 2e-4, kShareWorthFloats = 0.12;

int32_t sampled(int i, int64_t rows) { return int32_t((i + 1) * int64_t(2654435761) % rows); }

// The number of leading columns that costs least, with the rechecks of the pairs that they leave.
int64_t leading_columns(const Points& points, double limit) {
  const int64_t width = points.first.width,
                most = std::min(width / 2, kMostLeading) / kStep * kStep;
  if (!most) return width;
  const double recheck = kRecheckAColumn * double(width) + kRecheckAPair;
  std::vector<double> mine(most), theirs(kSampleRows * most);
  for (int j = 0; j < kSampleRows; ++j) {
    points.kernel.load(points.second, sampled(kSampleRows + j, points.second.rows), 0, most,
                       &theirs[j * most]);
  }
  std::vector<int> left(most / kStep);  // pairs that are still within the limit after each step
  constexpr int kPairs = kSampleRows * kSampleRows;
  for (int i = 0; i < kSampleRows; ++i) {
    points.kernel.load(points.first, sampled(i, points.first.rows), 0, most, mine.data());
    for (int j = 0; j < kSampleRows; ++j) {
      double sum = 0;
      for (int64_t k = 0; k < most; ++k) {
        sum += (mine[k] - theirs[j * most + k]) * (mine[k] - theirs[j * most + k]);
        if ((k + 1) % kStep) continue;
        if (sum > limit) break;
        ++left[k / kStep];
      }
    }
    if (left.back() * recheck > double(width) * kPairs) return width;
  }
  std::pair<double, int64_t> best = {0.8 * double(width), width};
  for (int64_t columns = kStep; columns <= most; columns += kStep) {
    best =
        std::min(best, {double(columns) + recheck * left[columns / kStep - 1] / kPairs, columns});
  }
  return best.second;
}

double share_in_doubt(const Points& points, const Limits<double>& limits) {
  constexpr int kPairs = 512;
  RowPair pairs[kPairs];
  double sums[kPairs];
  for (int p = 0; p < kPairs; ++p) {
    pairs[p] = {sampled(p, points.first.rows), sampled(p * p + kPairs, points.second.rows)};
  }
  points.kernel.estimate(points.first, points.second, pairs, kPairs, sums);
  std::nth_element(sums, sums + kPairs / 2, sums + kPairs);
  const double half = kUsualBand * sums[kPairs / 2];
  const auto in_doubt = [&](double sum) { return !limits.holds(limits.bin_of(sum), sum, half); };
  return double(std::count_if(sums, sums + kPairs, in_doubt)) / kPairs;
}

}  // namespace

FirstStage choose_first_stage(const Input& input, const Points& points,
                              const Limits<double>& limits) {
  const int64_t width = points.first.width;
  if (input.pairs() * double(width) < kProductsWorthASample) return {Rounding::int16};
  if (const int64_t columns = leading_columns(points, limits[limits.size() - 1]); columns < width) {
    return {Rounding::int16, columns};
  }
  const bool floats =
      limits.size() >= kFewestRadiiForFloats && share_in_doubt(points, limits) > kShareWorthFloats;
  return {floats ? Rounding::float32 : Rounding::int16};
}

}  // namespace pairlens
