#include "cuda/block.hpp"

#include <algorithm>
#include <numeric>

#include "core/exact/points.hpp"

namespace pairlens::cuda {
namespace {

constexpr int64_t kUploadBytes = 32 << 20;

int64_t row_bytes(const Matrix& matrix) { return matrix.width * bytes_of(matrix.element); }
int64_t copied_bytes(const View& view) { return view.on_card ? 0 : row_bytes(view.matrix); }
int64_t limb_bytes(const View& view) {
  return whole_steps(view.matrix.width, kStep) * kStep * kLimbs;
}

}  // namespace

int64_t Block::bytes_a_row(const Set& set, BlockOptions options) {
  return copied_bytes(set.view) + limb_bytes(set.view) + sizeof(Summary) + 2 * sizeof(int32_t) +
         options.cosine * sizeof(double) + options.point_slots * sizeof(uint32_t);
}

Block::Block(const Set& set, int64_t capacity, BlockOptions options)
    : points(capacity * options.point_slots),
      set_(set),
      capacity_(capacity),
      options_(options),
      values_(capacity * copied_bytes(set.view)),
      norms_(options.cosine ? capacity : 0),
      order_(capacity),
      codes_(capacity),
      flag_(1),
      slabs_(capacity * limb_bytes(set.view)),
      summaries_(capacity),
      side_{set.view.matrix, order_.get(),     codes_.get(),
            slabs_.get(),    summaries_.get(), points.get()} {}

void Block::load(int64_t start, const std::function<void()>& poll) {
  start_ = start;
  Matrix& matrix = side_.matrix = set_.view.matrix;
  matrix.data += start * matrix.row_bytes;
  matrix.rows = std::min(capacity_, matrix.rows - start);
  if (!set_.view.on_card) upload(poll);

  const int32_t none = INT32_MAX;
  flag_.write(&none, 1);
  launch_check(matrix, norms_.get(), flag_.get());
  if (const int32_t bad = flag_.front(); bad != none) throw BadRow(set_.number, start + bad);
  matrix.norms = norms_.get();

  const int32_t* codes = set_.codes + start;
  std::vector<int32_t> order(matrix.rows);
  std::iota(order.begin(), order.end(), 0);
  if (options_.by_class) {
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return codes[a] < codes[b]; });
  }
  order_.write(order.data(), matrix.rows);
  codes_.write(codes, matrix.rows);
}

// Moves side_.matrix from the host to the card.
void Block::upload(const std::function<void()>& poll) {
  Matrix& matrix = side_.matrix;
  const int64_t bytes = row_bytes(matrix), step = whole_steps(kUploadBytes, bytes);
  std::vector<char> gathered;
  for (int64_t row = 0; row < matrix.rows; row += step) {
    const int64_t count = std::min(step, matrix.rows - row);
    const char* from = matrix.data + row * matrix.row_bytes;
    if (matrix.row_bytes != bytes) {
      gathered.resize(count * bytes);
      for (int64_t i = 0; i < count; ++i) {
        std::copy_n(from + i * matrix.row_bytes, bytes, &gathered[i * bytes]);
      }
      from = gathered.data();
    }
    values_.write(from, count * bytes, row * bytes);
    poll();
  }
  matrix.data = values_.get();
  matrix.row_bytes = bytes;
}

void Block::sample(int64_t most, std::vector<char>& bytes) const {
  const Matrix& matrix = side_.matrix;
  const int64_t count = std::min(most, matrix.rows), size = row_bytes(matrix);
  for (int64_t i = 0; i < count; ++i) {
    bytes.resize(bytes.size() + size);
    const char* row = matrix.data + i * matrix.rows / count * matrix.row_bytes;
    check(cudaMemcpy(&bytes[bytes.size() - size], row, size, cudaMemcpyDeviceToHost));
  }
}

bool Block::pack(const double* center, int exponent, bool on_grid) {
  const int64_t width = side_.matrix.width;
  const Slack slack = slack_for(whole_steps(width, kSpanSteps * kStep), width, exponent);
  flag_.clear(1);
  launch_pack({side_, center, ldexp(1.0, exponent), slack, on_grid ? flag_.get() : nullptr});
  return !flag_.front();
}

}  // namespace pairlens::cuda
