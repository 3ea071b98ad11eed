// The unknowns of a 2D Poisson equation, and the update that every version of the solver applies to them.
#pragma once

#include <cmath>

#include "../common/device.cuh"

/// A point is red if x + y is even. Its four neighbours have the other colour, so one colour can change in place.
enum Colour { kRed, kBlack };

/// The unknowns are at x and y from 1 to `size`, inside a border that stays fixed. Both arrays have `size + 2` rows.
template <class T>
struct Grid {
  T* field;
  const T* source;  // The right-hand side, times the square of the spacing.
  int size;
  int pitch;  // Elements in a row: a multiple of 32, so that rows are aligned.
  T omega;

  __host__ __device__ size_t at(int x, int y) const { return size_t(y) * pitch + x; }
  __host__ __device__ size_t elements() const { return at(0, size + 2); }
  __host__ __device__ bool is_unknown(int coordinate) const { return coordinate >= 1 && coordinate <= size; }
  __host__ __device__ bool updates(int x, int y, Colour colour) const {
    return x <= size && y <= size && ((x + y) & 1) == colour;
  }

  /// The order of operations is spelled out, so that the CPU and every kernel give the same bits. The source is tiny,
  /// and would be rounded away if it were added before the centre has cancelled its neighbours.
  __host__ __device__ T relax(T centre, T left, T right, T up, T down, T source_here) const {
    return std::fma(omega / 4, std::fma(T(-4), centre, (left + right) + (up + down)) + source_here, centre);
  }
};

inline int pitch_for(int size) { return divide_up(size + 2, 32) * 32; }
