// Gives each row to its nearest centre. Of two cells, only rows that lie near the plane between
// them need meet. band.md, "Cells".
#pragma once

#include "core/filter/list_screen.hpp"
#include "core/filter/reaches.hpp"
#include "core/plan/centers.hpp"

namespace pairlens {

struct CellPlan {
  int n_cells;    // a multiple of kPanel
  int rows_each;  // that the centres are fitted to
  // Where both ends of a pair have a reach: a sum within which three in four will end up.
  double usual_reach;
};

class Cells {
 public:
  // The keys of kPanel such pieces, to as many centres, stay in a core's L2 cache.
  static constexpr int kLargestPiece = 1024;

  // A cell, or a part of a large one.
  struct Piece {
    int32_t center, begin, size;
    int64_t padded() const { return round_up(size, kPanel); }
  };

  // Puts the sketch in the order of the cells.
  Cells(const Points& points, Sketch& sketch, const Reaches& reaches, const CellPlan& plan,
        Team& team);

  int64_t n_tasks() const { return int64_t(meetings_.size()); }
  const std::vector<Piece>& pieces(int set) const { return side(set).pieces; }
  // Pieces of the second set, nearest first, and within one set after this one.
  std::vector<Piece> nearest_to(Piece piece, int most) const;

  // One thread's part.
  class Walker {
   public:
    Walker(const Cells& cells, ListScreen& screen, Team& team);
    void walk(int64_t task);

   private:
    struct Keyed;
    // Positions in the order of their levels. ends[level] counts those up to that level.
    struct Levelled {
      void sort(const Kernel& kernel, const Keyed& keyed, int span);
      int count;
      int32_t positions[kLargestPiece], ends[kLevels];
    };
    struct Sorted {
      Levelled rows, columns;
    };

    void meet_whole(int a, int b);
    void meet_groups(int a, int b);
    void find_keys(int set, int piece, Range others, const float* scales, int step, uint16_t* keys,
                   int* least);
    void meet_near_plane(const Keyed& mine, const Keyed& theirs);
    void meet_waiting(const Sorted* next);

    const Cells& cells_;
    ListScreen& screen_;
    Team& team_;
    const Buffer<int32_t> panels_;
    Buffer<uint16_t> my_keys_, their_keys_;
    alignas(64) StripOf<int32_t> scores_;
    Sorted sorted_[2];
    const Sorted* waiting_ = nullptr;
  };

 private:
  struct Side {
    std::vector<Piece> pieces;
    std::vector<int32_t> scores;  // of each position with its own centre, padded
  };
  struct Meeting {
    int32_t first, second;
  };

  Side arrange(Sketch& sketch, int set, int64_t n_rows, Team& team) const;
  const Side& side(int set) const { return sides_[within_ ? 0 : set]; }
  Range group(int set, int index) const;
  void list_meetings(int threads);
  int64_t pairs_of(int a, int b) const;
  void find_origins(int set, int32_t begin, int count, float* origins) const;

  const Sketch& sketch_;
  const Reaches& reaches_;
  const bool within_;
  const double usual_reach_;
  const Centers centers_;
  const Order positions_;  // 0, 1, 2, and so on
  Side sides_[2];
  int group_size_ = kPanel;
  std::vector<Meeting> meetings_;  // of two groups of pieces
};

}  // namespace pairlens
