#include "core/filter/sketch.hpp"

#include <cfloat>

namespace pairlens {
namespace {

constexpr int kBatch = Basis::kBatch;
constexpr int64_t kRowsShaping = 64;
// The largest byte, in medians of a row's largest component. A larger component is clamped, which
// hides some of its distances. Set on MiniLM, token means and ResNet-18.
constexpr double kMediansInRange = 1.3;
// Where squares wrap at 2¹⁷, most pairs of rows up to this length stay below that.
constexpr double kLongestUnwrapped = 215;

}  // namespace

Images::Images(const Basis& basis, const std::vector<int64_t>& numbers, Team& team)
    : basis(basis),
      values(allocate<int32_t>(round_up(numbers.size(), kPanel) * basis.n_components())),
      squares(numbers.size()) {
  team.share_ranges(count(), 4 * kBatch, [&](int64_t begin, int64_t end) {
    Basis::Projector projector(basis);
    for (int64_t i = begin; i < end; i += kBatch) {
      projector.project(&numbers[i], int(std::min<int64_t>(kBatch, end - i)),
                        &values[i * basis.n_components()], &squares[i]);
    }
  });
}

double Images::usual_square() const {
  std::vector<double> found(kRowsShaping);
  for (int64_t s = 0; s < kRowsShaping; ++s) {
    const int32_t* image = of(sampled(s, count()));
    for (int k = 0; k < basis.n_components(); ++k) found[s] += double(image[k]) * image[k];
  }
  return quantile(found, 0.5) * basis.image_unit * basis.image_unit;
}

SketchShape Images::shape_for(int head) const {
  const Kernel& kernel = basis.points.kernel;
  const int whole = basis.n_components();
  std::vector<double> largest, lengths, head_rests, whole_rests, image(whole);
  for (int64_t s = 0; s < kRowsShaping; ++s) {
    const int64_t i = sampled(s, count());
    int32_t most = 0;
    for (int k = 0; k < whole; ++k) most = std::max(most, std::abs(of(i)[k]));
    for (int k = 0; k < whole; ++k) image[k] = of(i)[k] * basis.image_unit;
    const auto rest = [&](double leading) {
      return std::sqrt(std::max(squares[i] - leading, 0.0));
    };
    const double leading = kernel.square(image.data(), head - 1);
    largest.push_back(most * basis.image_unit);
    lengths.push_back(std::sqrt(leading));
    head_rests.push_back(rest(leading));
    whole_rests.push_back(rest(kernel.square(image.data(), whole)));
  }
  double unit = std::min(1.0, kernel.largest_byte / (kMediansInRange * quantile(largest, 0.5)));
  if (kernel.bytes_wrap) unit = std::min(unit, kLongestUnwrapped / quantile(lengths, 0.8));
  return {head,
          whole,
          unit * basis.image_unit,
          unit,
          unit * quantile(head_rests, 0.5),
          unit * quantile(whole_rests, 0.5)};
}

Sketch::Sketch(const Basis& basis, const SketchShape& shape, int64_t n_records,
               int64_t second_start)
    : kernel(basis.points.kernel),
      shape(shape),
      n_records(n_records),
      stride_(kHeaderBytes + shape.whole),
      second_start_(second_start),
      unit_(basis.scale * shape.ball_unit * (1 + 0x1p-20)),
      underflow_(double(basis.points.first.width) * DBL_TRUE_MIN),
      ball_error_(shape.ball_unit * (9 * std::sqrt(double(basis.points.first.width)) + 1) / 16 +
                  0x1p-10),
      records_(allocate<int8_t>(n_records * stride_)) {}

Sketch::Sketch(const Basis& basis, const SketchShape& shape, Team& team)
    : Sketch(basis, shape, basis.points.rows(), basis.points.within ? 0 : basis.points.first.rows) {
  std::mutex merging;
  team.share((n_records + kBatch - 1) / kBatch, [&](Tasks& tasks) {
    Basis::Projector projector(basis);
    const Buffer<int32_t> images = allocate<int32_t>(kBatch * shape.whole);
    int64_t numbers[kBatch];
    double squares[kBatch];
    for (int64_t task; tasks.take(task);) {
      const Range batch = {task * kBatch, std::min(n_records, (task + 1) * kBatch)};
      std::iota(numbers, numbers + kBatch, batch.begin);
      projector.project(numbers, int(batch.size()), images.get(), squares);
      const SketchErrors errors = round(images.get(), squares, batch);
      const std::scoped_lock lock(merging);
      allow_for(errors);
    }
  });
}

Sketch::Sketch(const Images& images, int64_t n_first, const SketchShape& shape)
    : Sketch(images.basis, shape, images.count(), n_first) {
  allow_for(round(images.of(0), images.squares.data(), {0, n_records}));
}

SketchErrors Sketch::round(const int32_t* images, const double* squares, Range records) {
  SketchErrors most = {0, 0};
  for (int64_t i = 0; i < records.size(); ++i) {
    const SketchErrors errors = kernel.round_sketch(images + i * shape.whole, squares[i], shape,
                                                    &records_[(records.begin + i) * stride_]);
    most = {std::max(most.head, errors.head), std::max(most.whole, errors.whole)};
  }
  return most;
}

// A cache line of each at a time, so that little more memory is needed.
void Sketch::reorder(int set, Order order, Team& team) {
  struct Line {
    int8_t bytes[64];
  };
  const int64_t n = int64_t(order.size()), step = stride_ / sizeof(Line);
  const Buffer<Line> moved = allocate<Line>(n);
  Line* lines = reinterpret_cast<Line*>(&records_[set * second_start_ * stride_]);
  for (int64_t line = 0; line < step; ++line) {
    team.share_ranges(n, 4096, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) moved[i] = lines[order[i] * step + line];
    });
    team.share_ranges(n, 4096, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) lines[i * step + line] = moved[i];
    });
  }
  orders_[set] = std::move(order);
}

void Sketch::allow_for(SketchErrors errors) {
  head_slack_ = std::max(head_slack_, 2 * (std::sqrt(errors.head) + ball_error_));
  whole_slack_ = std::max(whole_slack_, 2 * (std::sqrt(errors.whole) + ball_error_));
}

}  // namespace pairlens
