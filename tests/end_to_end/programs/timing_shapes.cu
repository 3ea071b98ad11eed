// Kernels for test_timing_shapes.py.
#include <cuda/barrier>

__global__ void in_phases(float* out, int trips) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  float value = threadIdx.x;
  for (int trip = 0; trip < trips; ++trip) {
    for (int step = 0; step < 64; ++step) value = value * 0.5F + 1;
    barrier.arrive_and_wait();
  }
  out[threadIdx.x] = value;
}

__device__ void fill_tile(float* out, int tile) {
  for (int row = 0; row < 16; ++row) out[(tile * 16 + row) * blockDim.x + threadIdx.x] = row;
}

__global__ void from_queue(float* out, int* next, int tiles) {
  __shared__ int shared_tile;
  while (true) {
    if (threadIdx.x == 0) shared_tile = atomicAdd(next, 1);
    __syncthreads();
    const int tile = shared_tile;
    __syncthreads();
    if (tile >= tiles) return;
    fill_tile(out, tile);
  }
}

__global__ void by_index(float* out) { fill_tile(out, blockIdx.x); }

__global__ void divide(float* out, float value) {
  for (int step = 0; step < 64; ++step) value /= 1 + 1e-3F * (threadIdx.x + step);
  out[threadIdx.x] = value;
}

// On a card with 132 SMs, all the long blocks come to the first.
__global__ void uneven(float* out, int usual_steps, int most_steps) {
  float value = threadIdx.x;
  const int steps = blockIdx.x % 132 == 0 ? most_steps : usual_steps;
  for (int step = 0; step < steps; ++step) value = value * 0.5F + 1;
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

// ptxas unrolls the loop further than nvcc has, and only a long block gets into that copy.
__global__ void one_long_row(float* out, int most_values) {
  float sum = 0;
  for (int at = threadIdx.x; at < (blockIdx.x == 7 ? most_values : 1024); at += 256) sum += out[(1 << 20) + at];
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

__global__ void three_sums(float* out, int distance) {
#pragma unroll 1
  for (int round = 0; round < 16; ++round) {
    for (int sum = 0; sum < 3; ++sum) atomicAdd(&out[sum * distance], threadIdx.x);
  }
}

// ptxas lets one lane of each warp make all three of these, after a single vote.
__global__ void three_extremes(int* out) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&out[0], index);
  atomicMax(&out[1], index);
  atomicMin(&out[2], index);
}

// The PTX keeps the inner loop, and ptxas unrolls it completely.
__global__ void unrolled_twice(float* out, int rounds) {
  __shared__ __align__(16) float tile[256];
  float sums[8] = {};
  for (int round = 0; round < rounds; ++round) {
    tile[threadIdx.x] = round + threadIdx.x;
    __syncthreads();
    for (unsigned k = 0; k < 8; ++k) {
      for (unsigned row = 0; row < 8; ++row)
        sums[row] += tile[(threadIdx.x / 64 * 8 + row) * 8 + k] * sums[(row + 1) % 8] + 1;
    }
    __syncthreads();
  }
  for (int row = 0; row < 8; ++row) out[row * 256 + threadIdx.x] = sums[row];
}

// ptxas unrolls this loop, and makes its last trips in straight code.
__global__ void last_trips(float* out, int trips, int stride) {
  float sum = 0;
  for (int trip = 0; trip < trips; ++trip) sum += __ldg(out + trip * stride + threadIdx.x);
  out[threadIdx.x] = sum;
}

// The compiler cannot tell where `*place` points, so it adds code for shared and local memory.
__global__ void add_anywhere(float** place) { atomicAdd(*place + threadIdx.x, 1.0F); }

// Each warp goes twice over a row of its own, and all rows together are far larger than L2.
__global__ void two_passes(float* rows, int width) {
  float* row = rows + static_cast<size_t>(blockIdx.x) * width;
  float sum = 0;
#pragma unroll 1
  for (int at = threadIdx.x; at < width; at += 32) sum += row[at];  // The first pass.
#pragma unroll 1
  for (int at = threadIdx.x; at < width; at += 32) sum *= row[at];  // The second pass.
  if (sum == -1) *row = sum;
}

int main() {
  constexpr int kTiles = 2048;
  float* out = nullptr;
  int* next = nullptr;
  cudaMalloc(&out, kTiles * 16 * 256 * sizeof(float));
  cudaMalloc(&next, sizeof(int));
  cudaMemset(next, 0, sizeof(int));
  for (const int trips : {128, 512}) in_phases<<<1, 64>>>(out, trips);
  from_queue<<<528, 256>>>(out, next, kTiles);
  by_index<<<kTiles, 256>>>(out);
  for (const float value : {1.F, 0.F}) divide<<<1, 32>>>(out, value);
  for (const int most_steps : {200, 2000}) uneven<<<8 * 132, 256>>>(out, 200, most_steps);
  for (const int blocks : {8, 1024}) one_long_row<<<blocks, 256>>>(out, 1 << 19);
  for (const int distance : {1, 4096}) three_sums<<<132, 32>>>(out, distance);
  three_extremes<<<4096, 256>>>(reinterpret_cast<int*>(out));
  unrolled_twice<<<1, 256>>>(out, 4);
  for (const int trips : {16, 20, 24}) last_trips<<<1, 32>>>(out, trips, 4096);
  float** place = nullptr;
  cudaMalloc(&place, sizeof out);
  cudaMemcpy(place, &out, sizeof out, cudaMemcpyHostToDevice);
  add_anywhere<<<1, 32>>>(place);
  float* rows = nullptr;
  cudaMalloc(&rows, 128 << 20);
  cudaMemset(rows, 0, 128 << 20);
  two_passes<<<1024, 32>>>(rows, 32768);
  return cudaDeviceSynchronize();
}
