// Red points in the first half of an array and black ones in the second: every lane works, and every sector is full.
#pragma once

#include "grid.cuh"

template <class T>
__device__ size_t at_apart(const Grid<T>& grid, int x, int y) {
  return ((x + y) & 1) * (grid.elements() / 2) + size_t(y) * (grid.pitch / 2) + x / 2;
}

/// Copies between the usual layout and this one. It needs a thread for each element.
template <class T, bool kSeparate>
__global__ void change_layout(Grid<T> grid, const T* from, T* to) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  if (x >= grid.pitch) return;
  const size_t usual = grid.at(x, y), apart = at_apart(grid, x, y);
  to[kSeparate ? apart : usual] = from[kSeparate ? usual : apart];
}

/// Both of `grid`'s arrays are in this layout. It needs a thread for each point of one colour.
template <class T>
__global__ void sweep_apart(Grid<T> grid, Colour colour) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y + 1;
  const int odd = (y + colour) & 1, x = 2 * column + odd;
  if (!grid.is_unknown(x) || y > grid.size) return;
  const size_t own = at_apart(grid, x, y);
  const T* const other = grid.field + at_apart(grid, x ^ 1, y);
  const T left = other[odd - 1], right = other[odd], up = other[-grid.pitch / 2], down = other[grid.pitch / 2];
  grid.field[own] = grid.relax(grid.field[own], left, right, up, down, grid.source[own]);
}
