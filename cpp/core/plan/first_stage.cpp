#include "core/plan/first_stage.hpp"

namespace pairlens {
namespace {

// Rounding a row costs about as much as rechecking this many pairs.
constexpr double kPairsWorthRounding = 12;
constexpr double kProductsWorthASample = 1e9, kProductsWorthAProjection = 4e9;
constexpr int kSampleRows = 96;  // from each set: enough to see one pair in 3,000
constexpr int64_t kStep = 8, kMostLeading = 1024;
// Costs, in products of the first stage. Set on ResNet-18 features and MiniLM sentence embeddings.
constexpr double kRecheckAColumn = 24, kRecheckAPair = 4000, kProjectingAProduct = 10;
constexpr double kUsualBand = 2e-4;  // half the band of int16, as a share of the median sum

double recheck_cost(const Points& points) {
  return kRecheckAColumn * double(points.first.width) + kRecheckAPair;
}

struct Choice {
  double cost;  // of a pair
  int64_t columns;
};

// How many of `most` leading columns cost least, with the rechecks of the pairs that they leave,
// if any number beats `best`. read(matrix, row, out) writes them, and a column costs `each`.
template <class Read>
Choice cheapest(const Points& points, double limit, int64_t most, double each, Choice best,
                Read read) {
  constexpr int kPairs = kSampleRows * kSampleRows;
  const double recheck = recheck_cost(points) / kPairs;
  std::vector<double> row(round_up(most, kPanel)), theirs(most * kSampleRows);
  for (int j = 0; j < kSampleRows; ++j) {
    read(points.second, sampled(kSampleRows + j, points.second.rows), row.data());
    for (int64_t k = 0; k < most; ++k) theirs[k * kSampleRows + j] = row[k];
  }
  std::vector<int> left(most / kStep);  // pairs that are still within the limit after each step
  for (int i = 0; i < kSampleRows; ++i) {
    read(points.first, sampled(i, points.first.rows), row.data());
    double sums[kSampleRows] = {};
    for (int64_t step = 0, near = 1; near && step < most / kStep; left[step++] += int(near)) {
      for (int64_t k = step * kStep; k < (step + 1) * kStep; ++k) {
        const double mine = row[k], *column = &theirs[k * kSampleRows];
        for (int j = 0; j < kSampleRows; ++j) sums[j] += (mine - column[j]) * (mine - column[j]);
      }
      near = std::count_if(sums, sums + kSampleRows, [=](double sum) { return !(sum > limit); });
    }
    if (left.back() * recheck > best.cost) return best;
  }
  for (int64_t columns = kStep; columns <= most; columns += kStep) {
    const double cost = each * double(columns) + recheck * left[columns / kStep - 1];
    if (cost < best.cost) best = {cost, columns};
  }
  return best;
}

// For small radii: the leading columns, or the leading principal components.
FirstStage fewer_columns(const Input& input, const Points& points, double limit) {
  const int64_t width = points.first.width;
  Choice best = {0.8 * double(width), width};
  if (const int64_t most = std::min(width / 2, kMostLeading) / kStep * kStep) {
    best =
        cheapest(points, limit, most, 1, best, [&](const Matrix& matrix, int32_t row, double* out) {
          points.kernel.load(matrix, row, 0, most, out);
        });
  }
  const int64_t most = std::min(width / 2, Projection::kMostColumns) / kStep * kStep;
  if (best.cost < 4 * kStep || !most || width > Projection::kWidest ||
      input.pairs() * double(width) < kProductsWorthAProjection) {
    return {Rounding::int16, best.columns};
  }
  Projection projection(points, most);
  std::vector<double> point(width);
  const double rows = double(points.first.rows + (points.within ? 0 : points.second.rows));
  const double each = 1 + kProjectingAProduct * rows * double(width) / input.pairs();
  const Choice projected = cheapest(points, limit, most, each, best,
                                    [&](const Matrix& matrix, int32_t row, double* out) {
                                      points.kernel.load(matrix, row, 0, width, point.data());
                                      projection.apply(point.data(), out);
                                    });
  if (projected.cost == best.cost) return {Rounding::int16, best.columns};
  projection.keep_leading(projected.columns);
  return {Rounding::int16, width, std::make_shared<Projection>(std::move(projection))};
}

FirstStage quickest(const Input& input, const Points& points, const Limits<double>& limits) {
  const int64_t width = points.first.width;
  const double rows = double(points.first.rows + (points.within ? 0 : points.second.rows));
  if (input.pairs() < kPairsWorthRounding * rows + 512) return {Rounding::none};
  if (input.pairs() * double(width) < kProductsWorthASample) return {Rounding::int16};
  constexpr int kPairs = 512;
  RowPair pairs[kPairs];
  double sums[kPairs];
  for (int p = 0; p < kPairs; ++p) {
    pairs[p] = {sampled(p, points.first.rows), sampled(p * p + kPairs, points.second.rows)};
  }
  points.kernel.estimate(points.first, points.second, pairs, kPairs, sums);
  const auto share = [&](auto holds) {
    return double(std::count_if(sums, sums + kPairs, holds)) / kPairs;
  };

  const double limit = limits.last();
  if (share([=](double sum) { return sum <= limit; }) * recheck_cost(points) < double(width) / 2) {
    FirstStage stage = fewer_columns(input, points, limit);
    if (stage.projection || stage.columns < width) return stage;
  }
  if (limits.size() < kFewestRadiiForFloats) return {Rounding::int16};
  std::nth_element(sums, sums + kPairs / 2, sums + kPairs);
  const double half = kUsualBand * sums[kPairs / 2];
  const auto in_doubt = [&](double sum) { return !limits.holds(limits.bin_of(sum), sum, half); };
  return {share(in_doubt) > points.kernel.share_worth_floats ? Rounding::float32 : Rounding::int16};
}

}  // namespace

Rounding rounding_of(Filter filter) {
  return filter == Filter::none      ? Rounding::none
         : filter == Filter::float32 ? Rounding::float32
                                     : Rounding::int16;
}

FirstStage choose_first_stage(const Input& input, const Points& points,
                              const Limits<double>& limits, Filter& filter) {
  const int64_t width = points.first.width, half = (width + 1) / 2;
  if (filter == Filter::automatic) {
    FirstStage stage = quickest(input, points, limits);
    filter = stage.rounding == Rounding::none      ? Filter::none
             : stage.rounding == Rounding::float32 ? Filter::float32
             : stage.projection                    ? Filter::projected
             : stage.columns < width               ? Filter::leading
                                                   : Filter::int16;
    return stage;
  }
  FirstStage stage = {rounding_of(filter), filter == Filter::leading ? half : width};
  if (filter == Filter::projected && width <= Projection::kWidest) {
    stage.projection =
        std::make_shared<Projection>(points, std::min(Projection::kMostColumns, half));
  }
  return stage;
}

}  // namespace pairlens
