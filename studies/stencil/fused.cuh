// The top of the ladder: several whole sweeps in one pass over memory.
//
// A warp walks down a strip of 128 columns, four to a lane, and keeps the last few rows in registers. As a row arrives,
// the row above it gets its first red update, the one above that its first black update, and so on; the row that falls
// out at the top has had them all. Each half-sweep spoils one more column at each edge of the strip, and one more row
// at each end, so strips overlap by that much. There is no shared memory and no barrier.
#pragma once

#include <algorithm>

#include "grid.cuh"

constexpr int kStripColumns = 128;
constexpr int kStripWarps = 4;
/// As many sweeps as the registers have room for.
template <class T>
constexpr int kMostSweeps = sizeof(T) == 4 ? 6 : 4;

/// The columns at each side of a strip that it reads and does not write: a whole number of lanes.
__host__ __device__ constexpr int strip_margin(int sweeps) { return divide_up(2 * sweeps, 4) * 4; }
__host__ __device__ constexpr int strip_width(int sweeps) { return kStripColumns - 2 * strip_margin(sweeps); }

template <class T>
struct alignas(16) Quad {
  T at[4];
};

template <class T>
__device__ Quad<T> load_quad(const Grid<T>& grid, const T* array, int x, int y) {
  if (x < 0 || x >= grid.pitch || y < 0 || y > grid.size + 1) return {};
  return *reinterpret_cast<const Quad<T>*>(array + grid.at(x, y));
}

/// Updates this lane's columns `first` and `first + 2` of row y. Only one of their neighbours is in another lane.
template <class T>
__device__ void relax_row(const Grid<T>& grid, int x, int y, int first, const Quad<T>& up, Quad<T>& row,
                          const Quad<T>& down, const Quad<T>& source) {
  const T outer = first == 0 ? __shfl_up_sync(~0u, row.at[3], 1) : __shfl_down_sync(~0u, row.at[0], 1);
#pragma unroll
  for (int i = first; i < 4; i += 2) {
    const T left = i == 0 ? outer : row.at[i - 1], right = i == 3 ? outer : row.at[i + 1];
    const T value = grid.relax(row.at[i], left, right, up.at[i], down.at[i], source.at[i]);
    row.at[i] = grid.is_unknown(x + i) && grid.is_unknown(y) ? value : row.at[i];
  }
}

/// Writes to `next` the field after `kSweeps` sweeps, border included. `strip_rows` must be even.
template <class T, int kSweeps>
__global__ void __launch_bounds__(32 * kStripWarps) sweep_fused(Grid<T> grid, T* __restrict__ next, int strip_rows) {
  constexpr int kStages = 2 * kSweeps, kWidth = strip_width(kSweeps);
  const int left = (blockIdx.x * kStripWarps + threadIdx.x / 32) * kWidth;
  if (left > grid.size + 1) return;
  const int x = left - strip_margin(kSweeps) + threadIdx.x % 32 * 4;
  const bool writes = x >= left && x < left + kWidth && x < grid.pitch;
  const int top = blockIdx.y * strip_rows, bottom = min(top + strip_rows, grid.size + 2);

  // rows[i] is row y - i, and sources[i] belongs to it. Loads run two rows ahead, to be on their way during the work.
  Quad<T> rows[kStages + 2] = {}, sources[kStages + 1] = {}, coming[2], coming_sources[2];
  const auto load = [&](int slot, int y) {
    coming[slot] = load_quad(grid, grid.field, x, y);
    coming_sources[slot] = load_quad(grid, grid.source, x, y);
  };
  load(0, top - kStages);
  load(1, top - kStages + 1);
  for (int even_y = top - kStages; even_y < bottom + kStages; even_y += 2) {
#pragma unroll
    for (int odd = 0; odd < 2; ++odd) {  // Unrolled, so that every index into the registers is a constant.
      const int y = even_y + odd;
#pragma unroll
      for (int i = kStages + 1; i > 0; --i) rows[i] = rows[i - 1];
#pragma unroll
      for (int i = kStages; i > 0; --i) sources[i] = sources[i - 1];
      rows[0] = coming[odd];
      sources[0] = coming_sources[odd];
      load(odd, y + 2);
      // From one stage to the next both the row and the colour change, so the columns stay the same.
#pragma unroll
      for (int i = 1; i <= kStages; ++i) {
        relax_row(grid, x, y - i, 1 - odd, rows[i + 1], rows[i], rows[i - 1], sources[i]);
      }
      const int finished = y - kStages;
      if (writes && finished >= top && finished < bottom) {
        *reinterpret_cast<Quad<T>*>(next + grid.at(x, finished)) = rows[kStages];
      }
    }
  }
}

template <int kSweeps, class T>
void launch_fused(const Grid<T>& grid, T* next) {
  // Tall strips repeat fewer rows, and short ones give a small field enough warps.
  const int strip_rows = std::clamp(grid.size / 128 * 2, 16, 128);
  const int strips = divide_up(grid.size + 2, strip_width(kSweeps));
  const dim3 blocks(divide_up(strips, kStripWarps), divide_up(grid.size + 2, strip_rows));
  sweep_fused<T, kSweeps><<<blocks, 32 * kStripWarps>>>(grid, next, strip_rows);
}
