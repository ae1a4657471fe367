// What a kernel needs to know of a sketch: each row as a few bytes, in which no distance is longer.
// band.md, "Sketches". Plain data, like kernel.hpp, which includes this.
#pragma once

#include <cstdint>

namespace pairlens {

// Before it is projected, a row is drawn into a ball of this radius, and rounded to int16.
constexpr double kBallRadius = 32000;

// A record is this header, and then the row's whole sketch: its leading components, and last the
// length of the rest. The head is a shorter sketch, of `last` and the bytes that follow it.
struct Header {
  int32_t whole_term;  // half the square of the whole sketch
  // With the products of two heads, a row's term and a column's add up to half their square.
  int32_t row_term, column_term;
  int8_t last[4];  // the head's last three components, and the length of the rest
};
constexpr int kHeaderBytes = 16, kHeaderWords = 4;
constexpr int kLongestSketch = 496;

struct SketchShape {
  int head, whole;               // in bytes: multiples of 4 and of 16
  double image_unit, ball_unit;  // the sketch's units in one of an image, and in one of the ball
  double head_rest, whole_rest;  // usual lengths of the rest, which are subtracted
};

// How far rounding has moved a row, squared.
struct SketchErrors {
  double head, whole;
};

// Records, `stride` bytes apart: a multiple of 64.
struct Records {
  const int8_t* data;
  int64_t stride;
};

// Up to kPanel records against columns that `transpose` has laid out in panels.
struct ByteStrip {
  Records first;
  const int32_t* rows;  // kPanel of them, whatever `n_rows` is
  int n_rows;
  const int32_t* panels;
  int n_columns;
  int bytes;  // of the head, or of the whole sketch
};

// The largest half square of two heads, and square of two whole sketches, that a row wants.
struct ByteLimits {
  const int32_t *head, *whole;
};

struct SiftInput {
  ByteStrip heads;
  Records second;
  const int32_t* columns;
  int lead;                              // row r pairs only with the columns from r + lead on
  ByteLimits row_limits, column_limits;  // the second are null if only the rows' count
  bool is_sparse;                        // most tiles will have no pair left
};

struct Sifted {
  int by_heads, by_wholes;  // the pairs that each leaves
};

// out = left · right, in words: two int16 that add up to an int32, or a float32.
struct Product {
  const void* left;
  int64_t row_step, word_step;
  const void* right;
  int64_t right_step;
  void* out;
  int64_t out_step;
  int64_t n_rows, n_words, n_columns;  // the first and the last are multiples of kPanel
  bool floats;
};

// A row's key is its margin less its share of the reach, in these steps, from this origin.
constexpr int kKeysAUnit = 8, kKeyOrigin = 1 << 15;
constexpr int kLevels = 64;

// A seed is a score times kSeedStrips, plus the strip that it is from. It is positive.
constexpr int kSeedStrips = 8;
constexpr int32_t kNoSeed = 1 << 30;

}  // namespace pairlens
