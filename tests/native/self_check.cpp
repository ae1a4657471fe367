// The core against the definition, with no Python: for sanitizers and for emulated CPUs.
// usage: self_check [CASES]
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <tuple>
#include <vector>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "core/filter/sketch.hpp"
#include "core/jobs/count/count.hpp"
#include "core/jobs/nearest/nearest.hpp"
#include "core/jobs/ranks/ranks.hpp"
#include "core/jobs/sieve.hpp"
#include "core/jobs/within.hpp"
#include "kernels/registry.hpp"

using namespace pairlens;

namespace {

constexpr int kClasses = 3;

std::mt19937_64 random_bits;

template <class T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[random_bits() % choices.size()];
}

// Rows that each element type holds exactly.
struct Set {
  Set(int64_t rows, int64_t width, Element element, int shape, double scale) : codes(rows) {
    std::normal_distribution<double> normal;
    for (int64_t i = 0; i < rows * width; ++i) {
      double value = shape == 0 ? double(1 + random_bits() % 3) : normal(random_bits);
      if (shape == 1) value = 0.1 * double(1 + random_bits() % 2);
      if (shape == 2 && i == width) value = 3e4;
      if (element == Element::f16) {
        int exponent;
        const int fraction = int(std::frexp(std::abs(value) + 1e-3, &exponent) * 2048);
        halves.push_back(uint16_t((value < 0) << 15 | (exponent + 14) << 10 | (fraction - 1024)));
        values.push_back(std::copysign(std::ldexp(fraction, exponent - 11), value));
      } else if (element == Element::f32) {
        floats.push_back(float(value * scale));
        values.push_back(floats.back());
      } else {
        values.push_back(value * scale * scale * scale * scale);
      }
    }
    for (int32_t& code : codes) code = int32_t(random_bits() % (kClasses + 1)) - 1;
    const void* data[] = {halves.data(), floats.data(), values.data()};
    matrix = {static_cast<const char*>(data[int(element)]),
              element,
              rows,
              width,
              width * (2 << int(element)),
              nullptr};
  }

  std::vector<double> point(int64_t row, Metric metric) const {
    std::vector<double> out(&values[row * matrix.width],
                            &values[row * matrix.width] + matrix.width);
    if (metric == Metric::euclidean) return out;
    double sum = 0;
    for (const double value : out) sum += value * value;
    for (double& value : out) value /= std::sqrt(sum);
    return out;
  }

  std::vector<uint16_t> halves;
  std::vector<float> floats;
  std::vector<double> values;
  std::vector<int32_t> codes;
  Matrix matrix;
};

// As a library built with fast-math would leave the thread.
void flush_denormals() {
#if defined(__x86_64__)
  _mm_setcsr(_mm_getcsr() | 0x8040);
#elif defined(__aarch64__)
  asm volatile("msr fpcr, %0" ::"r"(uint64_t(1) << 24));
#endif
}

// A case, with its full table of distances.
struct Known {
  const Input& input;
  const std::vector<double>& distances;

  double at(int64_t i, int64_t j) const { return distances[i * input.second.rows + j]; }
  template <class Visit>
  void for_pairs(Visit visit) const {
    for (int32_t i = 0; i < input.first.rows; ++i) {
      for (int32_t j = input.within ? i + 1 : 0; j < input.second.rows; ++j) visit(i, j);
    }
  }
};

std::vector<int32_t> thirds(int64_t rows) {
  std::vector<int32_t> values(rows);
  for (int32_t row = 0; row < rows; ++row) values[row] = row % 3;
  return values;
}

bool check_within(const Known& table, double radius, Plan plan) {
  const int64_t n = table.input.first.rows, offset = table.input.within ? 0 : n;
  std::vector<int64_t> parents(offset + table.input.second.rows, -1);
  const auto root = [&](int64_t node) {
    while (parents[node] >= 0) node = parents[node];
    return node;
  };
  std::vector<std::tuple<int32_t, int32_t, double>> expected, found;
  int64_t joins = 0;
  table.for_pairs([&](int32_t i, int32_t j) {
    if (table.at(i, j) > radius) return;
    expected.push_back({i, j, table.at(i, j)});
    if (const int64_t a = root(i), b = root(offset + j); a != b) parents[b] = a, ++joins;
  });
  const std::vector<double> radii(n, radius);
  std::vector<ClosePair> pairs(expected.size() + 1);
  const auto list = [&](bool spanning, int64_t room) {
    return list_within(table.input, {radii.data(), spanning, plan, pairs.data(), room});
  };
  const int64_t room = int64_t(pairs.size());
  if (list(true, room) != joins || list(false, room / 2) != room / 2) return false;
  pairs.resize(list(false, room));
  for (const ClosePair& pair : pairs) found.push_back({pair.first, pair.second, pair.distance});
  std::sort(found.begin(), found.end());
  return found == expected;
}

// Groups and units are both the rows modulo 3. The first bin is kept, and marked.
bool check_sieve(const Known& table, const std::vector<double>& radii, Plan plan) {
  const Input& input = table.input;
  const int n_radii = int(radii.size());
  std::vector<int64_t> counts(2 * n_radii), around(2 * 3), found_counts = counts,
                                                           found_around = around;
  table.for_pairs([&](int32_t i, int32_t j) {
    const int a = input.first_codes[i], b = input.second_codes[j], different = a != b;
    const auto bin = std::lower_bound(radii.begin(), radii.end(), table.at(i, j)) - radii.begin();
    if (a < 0 || b < 0 || bin == n_radii || (a == b && i % 3 == j % 3)) return;
    ++counts[different * n_radii + bin];
    for (const int32_t end : {i, j}) around[different * 3 + end % 3] += bin == 0;
  });
  const std::vector<int32_t> mine = thirds(input.first.rows), theirs = thirds(input.second.rows);
  std::vector<BinnedPair> kept(counts[0] + counts[n_radii] + 1);
  kept.resize(sieve_pairs(input, {radii.data(),
                                  n_radii,
                                  {mine.data(), theirs.data()},
                                  {mine.data(), theirs.data()},
                                  3,
                                  {1},
                                  {{0, 1}},
                                  plan,
                                  found_counts.data(),
                                  found_around.data(),
                                  kept.data(),
                                  int64_t(kept.size())}));
  const auto is_within = [&](BinnedPair pair) {
    return table.at(pair.first, pair.second) <= radii[0];
  };
  return found_counts == counts && found_around == around &&
         int64_t(kept.size()) == counts[0] + counts[n_radii] &&
         std::all_of(kept.begin(), kept.end(), is_within);
}

bool check_ranks(const Known& table, Filter filter) {
  Input input = table.input;
  input.within = false;
  const int64_t n = input.first.rows, m = input.second.rows;
  std::vector<int64_t> starts = {0};
  std::vector<std::array<int32_t, 2>> expected;  // the negatives ahead, and those that tie
  for (int32_t i = 0; i < n; ++i) {
    std::vector<double> positives, negatives;
    for (int32_t j = 0; j < m; ++j) {
      const int a = input.first_codes[i], b = input.second_codes[j];
      if (b >= 0 && a != b) negatives.push_back(table.at(i, j));
      if (a >= 0 && a == b && i % 3 != j % 3) positives.push_back(table.at(i, j));
    }
    std::sort(positives.begin(), positives.end());
    const size_t start = expected.size();
    expected.resize(start + positives.size());
    for (const double distance : negatives) {
      const auto next = std::lower_bound(positives.begin(), positives.end(), distance);
      if (next != positives.end())
        ++expected[start + (next - positives.begin())][*next == distance];
    }
    starts.push_back(int64_t(expected.size()));
  }
  const std::vector<int32_t> mine = thirds(n), theirs = thirds(m);
  std::vector<int64_t> filled = starts;
  std::vector<Positive> positives(expected.size());
  std::vector<int32_t> tied(expected.size() + 1);
  std::vector<QueryFigures> figures(n);
  std::vector<AtCut> at_cuts(2 * n);
  rank_positives(input, {{mine.data(), theirs.data()},
                         0,
                         true,
                         true,
                         filter,
                         starts.data(),
                         filled.data(),
                         positives.data(),
                         tied.data(),
                         {{1, 5}, INT64_MAX, figures.data(), at_cuts.data()}});
  for (size_t k = 0; k < expected.size(); ++k) {
    if (expected[k] != std::array{positives[k].ahead, tied[k]}) return false;
  }
  return true;
}

// No image is longer than its row, though rounded components are not quite orthogonal. And each
// head lies within its share of the slack from the leading components and the length of the rest.
bool follows_the_exact_chain(const Basis& basis, const Sketch& sketch, Team& team) {
  std::vector<int64_t> rows(basis.points.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const Images images(basis, rows, team);
  const SketchShape shape = sketch.shape;
  return std::all_of(rows.begin(), rows.end(), [&](int64_t i) {
    const int8_t* bytes = sketch.first().data + i * sketch.first().stride + kHeaderBytes;
    const auto error_of = [&](int k, double exact) {
      const double most = sketch.kernel.largest_byte;
      return std::pow(bytes[k] - std::clamp(exact, -most, most), 2);
    };
    const double square = images.squares[i] * shape.ball_unit * shape.ball_unit;
    double rest = square, error = 0;
    for (int k = 0; k < shape.whole; ++k) {
      const double component = images.of(i)[k] * shape.image_unit;
      if (k < shape.head - 1) error += error_of(k, component);
      if (k == shape.head - 1) error += error_of(-1, std::sqrt(std::abs(rest)) - shape.head_rest);
      rest -= component * component;
    }
    return rest >= -0x1p-40 * square && std::sqrt(error) <= sketch.head_slack() / 2;
  });
}

// Of all pairs of rows along one line: the most by which their bytes lie farther apart than the
// rows do, as a share of what is allowed for. Where the line has equal coordinates, their roundings
// add up. Where it is too quiet to be a component, only the length of the rest shows it.
double use_of_slack(const Kernel& kernel, int width, int n_loud) {
  constexpr int kOnLine = 400;
  random_bits.seed(0);
  const int n = kOnLine * (n_loud ? 4 : 1), quiet = width - n_loud;
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> values(size_t(n) * width);
  for (int i = 0; i < n; ++i) {
    double* row = &values[size_t(i) * width];
    std::generate_n(row, n_loud * (i >= kOnLine), [&] { return uniform(random_bits); });
    std::fill_n(row + n_loud, quiet * (i < kOnLine), uniform(random_bits));
  }
  const Matrix matrix = {
      reinterpret_cast<const char*>(values.data()), Element::f64, n, width, 8 * width, nullptr};
  double most = 0;
  Team::run(1, 0, {}, [&](Team& team) {
    const Points points({matrix, matrix, nullptr, nullptr, true, Metric::euclidean, &kernel, 1, {}},
                        team);
    Basis basis(points, n_loud ? n : 16, team);
    basis.resize(48, n_loud ? 4 : 1, team);
    const Sketch sketch(basis, Images(basis, {1, 2, 3, 4, 5, 6, 7}, team).shape_for(20), team);
    if (!follows_the_exact_chain(basis, sketch, team)) most = HUGE_VAL;
    const auto [bytes, stride] = sketch.first();
    const auto apart = [&, bytes = bytes, stride = stride](int i, int j, int start, int count) {
      int square = 0;
      for (int k = start; k < start + count; ++k) {
        const int gap = bytes[i * stride + k] - bytes[j * stride + k];
        square += gap * gap;
      }
      return std::sqrt(square);
    };
    for (int i = 0; i < kOnLine; ++i) {
      for (int j = 0; j < i; ++j) {
        const double gap = values[size_t(i) * width + n_loud] - values[size_t(j) * width + n_loud];
        const double reach = sketch.reach_of(quiet * gap * gap);
        most = std::max({most, (apart(i, j, kHeaderBytes - 4, 20) - reach) / sketch.head_slack(),
                         (apart(i, j, kHeaderBytes, 48) - reach) / sketch.whole_slack()});
      }
    }
  });
  return most;
}

bool check(const Kernel& kernel, uint64_t seed) {
  random_bits.seed(seed);
  const int64_t width = one_of({1, 2, 3, 9, 33, 64, 259});
  const auto element = one_of({Element::f16, Element::f32, Element::f64});
  const auto metric = one_of({Metric::euclidean, Metric::euclidean, Metric::cosine});
  const int shape = one_of({0, 1, 2, 3, 3});
  const double scale = metric == Metric::cosine ? 1 : one_of({1.0, 1.0, 1e-40, 1e30});
  const bool within = one_of({true, true, false});
  const Set first(one_of({2, 17, 33, 100, 290}), width, element, shape, scale);
  const Set other(one_of({1, 31, 130, 257}), width, element, shape, scale);
  const Set& second = within ? first : other;
  const int64_t n = first.matrix.rows, m = second.matrix.rows;

  std::vector<double> table;
  std::vector<std::vector<double>> theirs;
  for (int64_t j = 0; j < m; ++j) theirs.push_back(second.point(j, metric));
  for (int64_t i = 0; i < n; ++i) {
    const std::vector<double> a = first.point(i, metric);
    for (const std::vector<double>& b : theirs) {
      double sum = 0;
      for (int64_t k = 0; k < width; ++k) sum += (a[k] - b[k]) * (a[k] - b[k]);
      table.push_back(metric == Metric::cosine ? std::min(sum / 2, 2.0) : std::sqrt(sum));
    }
  }
  std::vector<double> radii(one_of({1, 3, 20}));
  for (double& radius : radii) {
    radius = table[random_bits() % table.size()];
    if (random_bits() % 2) radius = std::nextafter(radius, 0.0);
  }
  std::sort(radii.begin(), radii.end());
  const int n_radii = int(radii.size());

  // One vector for each output of a count, and for the rows of a search.
  using Outputs = std::vector<std::vector<int64_t>>;
  const int64_t k = one_of({1, 7});
  Outputs found = {std::vector<int64_t>(kKinds * n_radii), std::vector<int64_t>(kKinds * n_radii),
                   std::vector<int64_t>(n * kKinds * (n_radii + 1)),
                   std::vector<int64_t>(kClasses * kClasses * n_radii),
                   std::vector<int64_t>(n * k, -1)};
  Outputs expected = found;
  for (int64_t i = 0; i < n; ++i) {
    std::vector<std::pair<double, int64_t>> nearest;
    for (int64_t j = 0; j < m; ++j) {
      if (within && i == j) continue;
      nearest.push_back({table[i * m + j], j});
      const int a = first.codes[i], b = second.codes[j];
      const bool once = !within || i < j;
      const bool kinds[] = {true, a >= 0 && a == b, a >= 0 && b >= 0 && a != b};
      for (int r = 0; r < n_radii; ++r) {
        if (table[i * m + j] > radii[r]) continue;
        for (int kind = 0; kind < kKinds; ++kind) {
          expected[0][kind * n_radii + r] += kinds[kind] && once;
          expected[2][(i * kKinds + kind) * (n_radii + 1) + r] += kinds[kind];
        }
        if (a >= 0 && b >= 0) expected[3][(a * kClasses + b) * n_radii + r] += once || a != b;
      }
    }
    std::sort(nearest.begin(), nearest.end());
    for (int64_t j = 0; j < std::min<int64_t>(k, nearest.size()); ++j) {
      expected[4][i * k + j] = nearest[j].second;
    }
  }
  expected[1] = expected[0];

  const Input input = {first.matrix, second.matrix, first.codes.data(), second.codes.data(), within,
                       metric,       &kernel,       one_of({1, 3}),     [](int64_t) {}};
  Plan plan = {
      one_of({Filter::automatic, Filter::none, Filter::leading, Filter::int16, Filter::float32}),
      one_of({Walk::automatic, Walk::blocks, Walk::tree})};
  if (seed % 2) {
    plan = {Filter::sketch, one_of({Walk::blocks, Walk::tree, Walk::cells, Walk::cells}),
            one_of<SketchSizes>({{}, {20, 48, 16}, {48, 48, 32}, {36, 112, 16}, {140, 176, 16}})};
  }
  const Tally tally = one_of({Tally::binned, Tally::tabled, Tally::weighted});
  std::vector<double> distances(n * k);
  const Route route = one_of({Route::exhaustive, Route::screened, Route::rash});
  const NearestRequest search = {k, {0b111}, plan, route, distances.data(), found[4].data(), 1};
  const bool in_one_pass = one_of({true, false, false});
  {
    const DefaultArithmetic restore;
    flush_denormals();
    count_pairs(input,
                {radii.data(), n_radii, kClasses, plan, tally, found[0].data(), nullptr, nullptr});
    count_pairs(input, {radii.data(), n_radii, kClasses, plan, tally, found[1].data(),
                        found[2].data(), found[3].data(), in_one_pass ? &search : nullptr});
    if (!in_one_pass) find_nearest(input, search);
  }
  for (int64_t i = 1; i <= n * kKinds; ++i) found[2][i * (n_radii + 1) - 1] = 0;  // the spare
  const Known all = {input, table};
  return found == expected && check_within(all, radii[0], plan) && check_sieve(all, radii, plan) &&
         check_ranks(all, one_of({Filter::int16, Filter::float32, Filter::none}));
}

}  // namespace

int main(int argc, char** argv) {
  const int cases = argc > 1 ? std::atoi(argv[1]) : 100;
  for (const Kernel* kernel : usable_kernels()) {
    for (const auto& [width, n_loud] : {std::pair(1, 0), {4096, 0}, {20, 19}}) {
      const double use = use_of_slack(*kernel, width, n_loud);
      // No more than all of it; and nearly all where the band is tight, or this would test nothing.
      if (use <= 1 && (n_loud || use > 0.8)) continue;
      std::printf("%s: rows of width %d use %.2f of a sketch's slack\n", kernel->name, width, use);
      return 1;
    }
    for (int seed = 0; seed < cases; ++seed) {
      if (check(*kernel, seed)) continue;
      std::printf("%s: case %d differs from the definition\n", kernel->name, seed);
      return 1;
    }
    std::printf("%s: %d cases equal the definition\n", kernel->name, cases);
  }
}
