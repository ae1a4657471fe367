#include "core/filter/sketch_screen.hpp"

namespace pairlens {
namespace {

constexpr double kLargestLimit = 1 << 30;  // above every square, with room to add one
// Where the heads leave more of the pairs, asking whether a tile has any is mostly mispredicted.
constexpr float kSparse = 2e-3f;
}  // namespace

SketchScreen::SketchScreen(const Sketch& sketch, const Reaches& reaches, const Team& team,
                           const Taker& taker)
    : ListScreen(team, taker),
      sketch_(sketch),
      reaches_(reaches),
      panels_(allocate_panels(sketch.shape.head)) {
  const int32_t any_row = 0;
  read_limits(&any_row, 1, rows_);
}

template <int kCount>
void SketchScreen::read_limits(const int32_t* positions, int count, Limits<kCount>& limits) const {
  double sums[kCount];
  const int padded = int(round_up(count, kPanel));
  for (int i = 0; i < padded; ++i)
    sums[i] = reaches_.at(sketch_.row_at(0, positions[std::min(i, count - 1)]));
  for (int i = 0; i < padded; ++i) {
    const double reach = sketch_.reach_of(sums[i]);
    const double head = reach + sketch_.head_slack(), whole = reach + sketch_.whole_slack();
    limits.head[i] = int32_t(std::min((head * head + 1) / 2, kLargestLimit));
    limits.whole[i] = int32_t(std::min(whole * whole, kLargestLimit));
  }
}

void SketchScreen::take_columns(const int32_t* columns, int count) {
  sketch_.kernel.transpose(sketch_.second(), columns, count, sketch_.shape.head - 4, panels_.get());
  if (reaches_.both_ends) read_limits(columns, count, columns_);
}

void SketchScreen::fetch_columns(const int32_t* columns, int count) {
  const auto [data, stride] = sketch_.second();
  for (int j = 0; j < count; ++j) prefetch(data + columns[j] * stride, stride);
}

void SketchScreen::screen(const Patch& patch, int lead) {
  int32_t padded[kPanel];
  for (int r = 0; r < kPanel * (patch.n_rows < kPanel); ++r)
    padded[r] = patch.rows[r < patch.n_rows ? r : 0];
  if (reaches_.of_rows) read_limits(patch.rows, patch.n_rows, rows_);
  const SiftInput input = {
      {sketch_.first(), patch.n_rows < kPanel ? padded : patch.rows, patch.n_rows, panels_.get(),
       patch.n_columns, sketch_.shape.head},
      sketch_.second(),
      patch.columns,
      lead,
      {rows_.head, rows_.whole},
      reaches_.both_ends ? ByteLimits{columns_.head, columns_.whole} : ByteLimits{},
      share_left_ < kSparse};

  const auto [by_heads, by_wholes] = sketch_.kernel.sift(input, entries_);
  share_left_ += (float(by_heads) - share_left_ * float(kPanel * patch.n_columns)) * 0x1p-15f;

  left_by_heads += by_heads, left_by_wholes += by_wholes;
  if (by_wholes) pass_on_rows(patch, by_wholes);
}

void SketchScreen::pass_on_rows(const Patch& positions, int count) {
  if (count < kFewestAlone) {
    return pass_on_loose(count, [&](uint16_t entry) {
      const auto [first, second] = positions.pair(entry);
      return RowPair{sketch_.row_at(0, first), sketch_.row_at(1, second)};
    });
  }
  int32_t rows[kPanel], columns[kStripColumns];
  for (int r = 0; r < positions.n_rows; ++r) rows[r] = sketch_.row_at(0, positions.rows[r]);
  for (int j = 0; j < positions.n_columns; ++j)
    columns[j] = sketch_.row_at(1, positions.columns[j]);
  const Patch patch = {rows, columns, positions.n_rows, positions.n_columns};
  if (!is_needless(patch)) pass_on(patch, count);
}

}  // namespace pairlens
