// Warps of one block that each store a part of the same sectors, as when threadIdx.x runs down a column.
#include "buffers.cuh"

__device__ int cell_down_columns(int side) {
  return (blockIdx.x * blockDim.x + threadIdx.x) * side + blockIdx.y * blockDim.y + threadIdx.y;
}

template <class T>
__global__ void fill(T* out, int side) {
  out[cell_down_columns(side)] = threadIdx.x;
}

// With `out` the same as `in`, the array is updated in place.
template <class T>
__global__ void add_one(const T* in, T* out, int side) {
  out[cell_down_columns(side)] = in[cell_down_columns(side)] + 1;
}

__global__ void sum_up(const float* in, float* out, int side) {
  if (in[cell_down_columns(side)] == -1) *out = 1;
}

__global__ void transpose(const float* in, float* out, int side) {
  out[cell_down_columns(side)] =
      in[(blockIdx.y * blockDim.y + threadIdx.y) * side + blockIdx.x * blockDim.x + threadIdx.x];
}

int main() {
  constexpr int kMostCells = 2080 * 2080;
  float* in = random_buffer<float>(2 * kMostCells);
  float* out = random_buffer<float>(2 * kMostCells);
  for (const int side : {1024, 2048, 2080}) {
    for (const dim3 block :
         {dim3(4, 32), dim3(8, 32), dim3(16, 16), dim3(32, 8), dim3(32, 32), dim3(32, 2), dim3(32, 1)}) {
      const dim3 grid(side / block.x, side / block.y);
      sum_up<<<grid, block>>>(in, out, side);
      fill<<<grid, block>>>(out, side);
      add_one<<<grid, block>>>(out, out, side);
      add_one<<<grid, block>>>(in, out, side);
      transpose<<<grid, block>>>(in, out, side);
    }
  }
  auto* doubles = reinterpret_cast<double*>(out);
  for (const dim3 block : {dim3(16, 16), dim3(32, 8)}) {
    const dim3 grid(1024 / block.x, 1024 / block.y);
    fill<<<grid, block>>>(doubles, 1024);
    add_one<<<grid, block>>>(doubles, doubles, 1024);
  }
  return finish();
}
