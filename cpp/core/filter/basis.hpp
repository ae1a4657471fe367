// A map from points to their leading principal components, roughly, that lengthens no distance.
// band.md, "Sketches".
#pragma once

#include <vector>

#include "core/exact/points.hpp"
#include "core/runtime/memory.hpp"

namespace pairlens {

// A row of the first set, or past those, of the second.
struct RowNumber {
  const Matrix& matrix;
  int64_t row;
};
inline RowNumber row_of(const Points& points, int64_t number) {
  if (number < points.first.rows) return {points.first, number};
  return {points.second, number - points.first.rows};
}

class Basis {
 public:
  static constexpr int64_t kWidest = 1 << 14;  // under which band.md bounds the rounding
  static constexpr int kBatch = 64;

  // From a sample of this many rows, with no component yet.
  Basis(const Points& points, int64_t n_sampled, Team& team);

  // To this many components, a multiple of kPanel. The last is zero, to leave a place for the
  // length of the rest.
  void resize(int n_components, int rounds, Team& team);
  void forget_sample() { sample_.reset(); }

  // One thread's space.
  class Projector {
   public:
    explicit Projector(const Basis& basis);
    // For up to kBatch rows, numbered as in `row_of`: each one's image, and its square in the ball.
    void project(const int64_t* numbers, int count, int32_t* images, double* squares);

   private:
    const Basis& basis_;
    std::vector<double> point_;
    std::vector<int16_t> drawn_;
  };

  int n_components() const { return n_components_; }

  const Points& points;
  double scale;       // from a point's units to the ball's
  double image_unit;  // from an image's to the ball's

 private:
  double draw_in(int64_t number, double* point, int16_t* out) const;
  void multiply(Product product, Team& team) const;
  void orthonormalize(int first);
  void round_components();

  const int64_t width_;  // padded
  int64_t n_sampled_;
  int n_components_ = 0;
  std::vector<double> center_;
  Buffer<float> sample_;           // [row][column], centred
  std::vector<float> components_;  // [component][column]
  Buffer<int32_t> words_;          // [two columns][component], in int16
};

}  // namespace pairlens
