// The versions that update one colour in a launch, with a thread for each point, in blocks of 32 x 32.
#pragma once

#include <type_traits>

#include "grid.cuh"

constexpr int kTile = 32;

__device__ inline int point_x() { return blockIdx.x * kTile + threadIdx.x + 1; }
__device__ inline int point_y() { return blockIdx.y * kTile + threadIdx.y + 1; }

template <class T>
__global__ void sweep_global(Grid<T> grid, Colour colour) {
  const int x = point_x(), y = point_y();
  if (!grid.updates(x, y, colour)) return;
  T* const p = grid.field + grid.at(x, y);
  *p = grid.relax(*p, p[-1], p[1], p[-grid.pitch], p[grid.pitch], grid.source[grid.at(x, y)]);
}

/// The neighbours do not change during a launch, so they may come through the read-only path.
template <class T>
__global__ void sweep_read_only(Grid<T> grid, Colour colour) {
  const int x = point_x(), y = point_y();
  if (!grid.updates(x, y, colour)) return;
  T* const p = grid.field + grid.at(x, y);
  const T left = __ldg(p - 1), right = __ldg(p + 1), up = __ldg(p - grid.pitch), down = __ldg(p + grid.pitch);
  *p = grid.relax(*p, left, right, up, down, __ldg(grid.source + grid.at(x, y)));
}

/// Which threads load the halo of a tile.
enum Halo { kBeside, kByColumns, kByRows, kUpAndDownOnly };

template <class T, Halo kHalo>
__global__ void sweep_shared(Grid<T> grid, Colour colour) {
  __shared__ T tile[kTile + 2][kTile + 2];
  const int tx = threadIdx.x + 1, ty = threadIdx.y + 1, x = point_x(), y = point_y();
  // Another block is changing the halo's points of this colour. They are not needed, and to read them would be a race.
  const auto load_halo = [&](int column, int row) {
    const int from_x = x - tx + column, from_y = y - ty + row;
    const bool needed = ((from_x + from_y) & 1) != colour && max(from_x, from_y) <= grid.size + 1;
    if (needed) tile[row][column] = grid.field[grid.at(from_x, from_y)];
  };
  const bool updates = grid.updates(x, y, colour);
  const T source = updates ? grid.source[grid.at(x, y)] : 0;
  if (max(x, y) <= grid.size + 1) tile[ty][tx] = grid.field[grid.at(x, y)];
  if (kHalo == kBeside || kHalo == kUpAndDownOnly) {
    if (ty == 1) load_halo(tx, 0);
    if (ty == kTile) load_halo(tx, kTile + 1);
    if (kHalo == kBeside && tx == 1) load_halo(0, ty);
    if (kHalo == kBeside && tx == kTile) load_halo(kTile + 1, ty);
  } else {
    const int across = kHalo == kByColumns ? tx : ty, along = kHalo == kByColumns ? ty : tx;
    if (across == 1 || across == kTile) {
      const int edge = across == 1 ? 0 : kTile + 1;
      load_halo(along, edge);
      load_halo(edge, along);
    }
  }
  __syncthreads();
  if (!updates) return;
  T* const p = grid.field + grid.at(x, y);
  const T left = kHalo == kUpAndDownOnly ? p[-1] : tile[ty][tx - 1];
  const T right = kHalo == kUpAndDownOnly ? p[1] : tile[ty][tx + 1];
  *p = grid.relax(tile[ty][tx], left, right, tile[ty - 1][tx], tile[ty + 1][tx], source);
}

/// Textures and surfaces know no double, so one travels as two ints.
template <class T>
using Texel = std::conditional_t<sizeof(T) == 4, float, int2>;
__device__ inline float from_texel(float texel) { return texel; }
__device__ inline double from_texel(int2 texel) { return __hiloint2double(texel.y, texel.x); }
__device__ inline float to_texel(float value) { return value; }
__device__ inline int2 to_texel(double value) { return {__double2loint(value), __double2hiint(value)}; }

/// `texture` is a view of `grid.field`.
template <class T>
__global__ void sweep_texture(Grid<T> grid, cudaTextureObject_t texture, Colour colour) {
  const int x = point_x(), y = point_y();
  if (!grid.updates(x, y, colour)) return;
  const auto read = [&](int dx, int dy) { return from_texel(tex2D<Texel<T>>(texture, x + dx, y + dy)); };
  T* const p = grid.field + grid.at(x, y);
  *p = grid.relax(*p, read(-1, 0), read(1, 0), read(0, -1), read(0, 1), grid.source[grid.at(x, y)]);
}

/// The field is in the CUDA array behind `surface`, whose x counts bytes.
template <class T>
__global__ void sweep_surface(Grid<T> grid, cudaSurfaceObject_t surface, Colour colour) {
  const int x = point_x(), y = point_y();
  if (!grid.updates(x, y, colour)) return;
  const auto read = [&](int dx, int dy) {
    return from_texel(surf2Dread<Texel<T>>(surface, (x + dx) * sizeof(T), y + dy));
  };
  const T value = grid.relax(read(0, 0), read(-1, 0), read(1, 0), read(0, -1), read(0, 1), grid.source[grid.at(x, y)]);
  surf2Dwrite(to_texel(value), surface, x * sizeof(T), y);
}
