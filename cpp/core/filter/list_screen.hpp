// Screens that take lists of positions, where packed rows must lie side by side.
#pragma once

#include "core/exact/points.hpp"
#include "core/filter/screen.hpp"

namespace pairlens {

// The pairs of some rows of the first set with some of the second.
struct Stairs {
  static constexpr int64_t kEveryColumn = INT32_MIN;

  const int32_t *rows, *columns;
  int64_t n_rows, n_columns;
  int64_t lead = kEveryColumn;    // row r pairs only with the columns from r + lead on
  const int32_t* ends = nullptr;  // if set, how many columns each panel of rows needs: ever fewer
  // The columns that will be met next, to be fetched meanwhile.
  const int32_t* next = nullptr;
  int64_t n_next = 0;
};

class ListScreen : public Screen {
 public:
  ListScreen(const Team& team, const Taker& taker) : Screen(taker), team_(team) {}

  void meet(const Stairs& stairs);

 private:
  // The patches that follow have these columns, or the first few of them.
  virtual void take_columns(const int32_t* /*columns*/, int /*count*/) {}
  virtual void fetch_columns(const int32_t* /*columns*/, int /*count*/) {}
  // Row r pairs only with the columns from r + lead on.
  virtual void screen(const Patch& patch, int lead) = 0;

  const Team& team_;
};

// Rules nothing out. Its positions are rows.
class OpenScreen : public ListScreen {
 public:
  using ListScreen::ListScreen;

 private:
  void screen(const Patch& patch, int lead) override;
};

}  // namespace pairlens
