// The driver: cut the sets into blocks that fit on the card, and count each pair of blocks.
#include "cuda/count.hpp"

#include <algorithm>
#include <optional>

#include "core/filter/frame.hpp"
#include "cuda/outputs.hpp"

namespace pairlens {
extern const Kernel kPortable;
}

namespace pairlens::cuda {
namespace {

constexpr int kDefaultQueue = 3 * kTilePairs;
constexpr int64_t kSampleRows = 368;  // as many as choose_frame makes use of
constexpr int64_t kSampleValues = 1 << 22;
// A launch lasts some tens of milliseconds, so that Ctrl-C is prompt. Binning a tile counts as 8.
constexpr int64_t kStepsALaunch = 1 << 15;

// Sizes that hold for the whole run.
struct Plan {
  Plan(const Request& request, const Card& card);

  int n_radii;  // of the largest pass
  int workers, queue_capacity;
  int64_t class_counters, carries;
  BlockOptions options[2];
  int64_t block_rows[2];  // the second is 0 if one block holds all the pairs
};

int64_t usable_memory(const Request& request) {
  size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  // Allocations are rounded up, and loading the kernels takes some too.
  const int64_t usable = int64_t(free - free / 16) - (64 << 20);
  return std::max<int64_t>(0, request.memory ? std::min(request.memory, usable) : usable);
}

Plan::Plan(const Request& request, const Card& card) {
  const Matrix &first = request.first.view.matrix, &second = request.second.view.matrix;
  const int64_t tiles[2] = {whole_steps(first.rows, kTile), whole_steps(second.rows, kTile)};
  n_radii = int(std::min<int64_t>(request.n_radii, kRadiiAPass));
  workers = int(std::clamp<int64_t>(tiles[0] * tiles[1], 1, card.multiprocessors));
  queue_capacity = kTilePairs + (request.queue ? request.queue : kDefaultQueue);
  class_counters = request.by_class ? request.n_classes * request.n_classes * n_radii : 0;
  carries = first.width > kSpanSteps * kStep ? int64_t(workers) * kTilePairs : 0;
  for (const int side : {0, 1}) {
    const bool points = request.points && (side == 0 || request.within);
    options[side] = {request.metric == Metric::cosine, class_counters > 0,
                     points ? n_radii * kKinds : 0};
  }

  const int64_t fixed = int64_t(workers) * queue_capacity * sizeof(RowPair) +
                        (class_counters + first.width) * 8 + carries * 4 + (32 << 10);
  const int64_t usable = usable_memory(request), room = usable - fixed;
  const int64_t cost[2] = {kTile * Block::bytes_a_row(request.first, options[0]),
                           kTile * Block::bytes_a_row(request.second, options[1])};
  const int64_t other_tiles = request.within ? 0 : tiles[1];
  if (tiles[0] * cost[0] + other_tiles * cost[1] <= room) {
    block_rows[0] = std::max<int64_t>(1, tiles[0]) * kTile;
    block_rows[1] = request.within ? 0 : std::max<int64_t>(1, tiles[1]) * kTile;
    return;
  }
  if (room < cost[0] + cost[1]) {
    throw OutOfMemory("this count needs at least " +
                      std::to_string(whole_steps(fixed + cost[0] + cost[1], 1 << 20)) +
                      " MiB on the GPU, where " + std::to_string(usable >> 20) +
                      " MiB can be used; free some (torch.cuda.empty_cache()), " +
                      (class_counters ? "leave out by_class, " : "") + "or use device='cpu'");
  }
  for (const int side : {0, 1}) {
    block_rows[side] = std::clamp<int64_t>(tiles[side], 1, room / (cost[0] + cost[1])) * kTile;
  }
}

// The core's frame, from a few rows of each block.
Frame frame_of(const Block& first, const Block& second, Metric metric) {
  Matrix matrix = first.side().matrix;
  const int64_t most = std::clamp<int64_t>(kSampleValues / matrix.width, 8, kSampleRows);
  std::vector<char> bytes;
  first.sample(&first == &second ? most : most / 2, bytes);
  if (&first != &second) second.sample(most / 2, bytes);
  matrix.data = bytes.data();
  matrix.row_bytes = matrix.width * bytes_of(matrix.element);
  matrix.rows = int64_t(bytes.size()) / matrix.row_bytes;
  matrix.norms = nullptr;
  const Input input = {matrix, matrix, nullptr, nullptr, true, metric, &kPortable, 1, {}};
  Frame frame;
  Team::run(1, 0, input.poll, [&](Team& team) { frame = choose_frame(Points(input, team)); });
  return frame;
}

class Counter {
 public:
  Counter(const Request& request, const Plan& plan)
      : request_(request),
        plan_(plan),
        center_(request.first.view.matrix.width),
        limits_(plan.n_radii),
        table_(1),
        totals_(plan.n_radii * kKinds),
        by_class_(plan.class_counters),
        queues_(int64_t(plan.workers) * plan.queue_capacity),
        queue_sizes_(plan.workers),
        carries_(plan.carries),
        status_(1) {}

  // The pairs between two loaded blocks, or within one that is given twice.
  void count(Block& first, Block& second) {
    const int exponent = pack(first, second);
    for (int64_t radius = 0; radius < request_.n_radii; radius += kRadiiAPass) {
      const Pass pass = {radius, int(std::min<int64_t>(kRadiiAPass, request_.n_radii - radius))};
      const Counting counting = prepare(first, second, pass, exponent);
      const Tile extent = {int(whole_steps(counting.first.matrix.rows, kTile)),
                           int(whole_steps(counting.second.matrix.rows, kTile))};
      for (int row = 0; row < extent.row; row += kSweepHeight) {
        run(counting, sweep_from(row, extent, counting.within));
      }
      add_totals(request_, pass, totals_);
      if (counting.first.points) add_points(request_, pass, first);
      if (counting.second.points && !counting.within) add_points(request_, pass, second);
      if (counting.by_class) add_classes(request_, pass, by_class_);
    }
    ++effort.block_pairs;
  }

  void poll() const {
    const double pairs = double(whole_steps(request_.first.view.matrix.rows, kTile)) *
                         double(whole_steps(request_.second.view.matrix.rows, kTile));
    const double tiles = request_.within ? (pairs + sqrt(pairs)) / 2 : pairs;
    const double passes = double(whole_steps(request_.n_radii, kRadiiAPass));
    request_.poll(tiles_done_ ? tiles_done_ / (tiles * passes) : 0);
  }

  Effort effort;

 private:
  // Returns the frame's exponent.
  int pack(Block& first, Block& second) {
    const Frame frame = frame_of(first, second, request_.metric);
    center_.write(frame.center.data(), int64_t(frame.center.size()));
    const auto pack_both = [&](int exponent, bool on_grid) {
      return first.pack(center_.get(), exponent, on_grid) &&
             (&first == &second || second.pack(center_.get(), exponent, on_grid));
    };
    if (frame.grid_exponent && pack_both(*frame.grid_exponent, true)) return *frame.grid_exponent;
    pack_both(frame.exponent, false);
    return frame.exponent;
  }

  // Uploads the pass's limits and clears its outputs.
  Counting prepare(Block& first, Block& second, Pass pass, int exponent) {
    std::vector<double> limits(pass.n_radii);
    for (int k = 0; k < pass.n_radii; ++k) {
      limits[k] = limit_of(request_.radii[pass.first_radius + k], request_.metric);
    }
    LimitTable table;
    const CellRule rule = fill_table(limits.data(), pass.n_radii, exponent, table);
    limits_.write(limits.data(), pass.n_radii);
    table_.write(&table, 1);
    totals_.clear(pass.n_radii * kKinds);
    if (by_class_.get()) by_class_.clear(plan_.class_counters);
    for (Block* block : {&first, &second}) {
      const Side& side = block->side();
      if (side.points) block->points.clear(side.matrix.rows * pass.n_radii * kKinds);
    }
    return {first.side(),
            second.side(),
            &first == &second,
            pass.n_radii,
            limits_.get(),
            table_.get(),
            rule,
            totals_.get(),
            by_class_.get(),
            request_.n_classes,
            plan_.workers,
            plan_.queue_capacity,
            queues_.get(),
            queue_sizes_.get(),
            carries_.get(),
            status_.get()};
  }

  // Filters until the launch's tiles or the queues' room run out, rechecks, and goes on from there.
  void run(const Counting& counting, Sweep sweep) {
    const int64_t steps = whole_steps(counting.first.matrix.width, kStep);
    // Even one worker's 32-bit counters could take a whole launch.
    const int64_t most = std::min<int64_t>(plan_.workers * whole_steps(kStepsALaunch, steps + 8),
                                           UINT32_MAX / kTilePairs);
    const int all = sweep.height * sweep.breadth;
    const int skipped = counting.within ? sweep.height * (sweep.height - 1) / 2 : 0;
    for (int begin = 0; begin < all;) {
      const int end = int(std::min<int64_t>(all, begin + most));
      status_.clear(1);
      launch_filter(counting, sweep, begin, end);
      launch_recheck(counting);
      const Status status = status_.front();
      const int done = std::min(status.taken, end - begin);
      begin += done;
      effort.rechecked += int64_t(status.queued);
      effort.full_queues += status.full_queues;
      tiles_done_ += double(done) * (all - skipped) / all;
      poll();
    }
  }

  const Request& request_;
  const Plan& plan_;
  double tiles_done_ = 0;
  Buffer<double> center_, limits_;
  Buffer<LimitTable> table_;
  Buffer<Total> totals_, by_class_;
  Buffer<RowPair> queues_;
  Buffer<int32_t> queue_sizes_;
  Buffer<float> carries_;
  Buffer<Status> status_;
};

}  // namespace

Effort count_pairs(const Request& request) {
  const DefaultArithmetic arithmetic;
  const Plan plan(request, current_card());
  Counter counter(request, plan);
  const auto poll = [&] { counter.poll(); };
  Block first(request.first, plan.block_rows[0], plan.options[0]);
  std::optional<Block> second;
  if (plan.block_rows[1]) second.emplace(request.second, plan.block_rows[1], plan.options[1]);
  const int64_t n_first = request.first.view.matrix.rows,
                n_second = request.second.view.matrix.rows;

  // Each row is checked before any is counted, unless the first pair of blocks holds them all.
  if (n_first > plan.block_rows[0] || (second && n_second > plan.block_rows[1]) || !n_first) {
    for (int64_t row = 0; row < n_first; row += plan.block_rows[0]) first.load(row, poll);
    for (int64_t row = 0; !request.within && row < n_second; row += plan.block_rows[1]) {
      second->load(row, poll);
    }
  }
  for (int64_t row = 0; row < n_first; row += plan.block_rows[0]) {
    first.load(row, poll);
    if (request.within) counter.count(first, first);
    const int64_t from = request.within ? row + plan.block_rows[0] : 0;
    for (int64_t other = from; other < n_second; other += plan.block_rows[1]) {
      second->load(other, poll);
      counter.count(first, *second);
    }
  }
  return counter.effort;
}

}  // namespace pairlens::cuda
