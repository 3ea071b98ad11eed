// The top of the ladder: the sum of any number of floats, in one launch and in a fixed order.
#pragma once

#include <algorithm>
#include <cstdint>

#include "../common/device.cuh"

/// The total is in lane 0.
__device__ inline float warp_sum(float value) {
  for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_down_sync(~0u, value, lanes);
  return value;
}

/// The total is in thread 0. The block must be whole warps, and a second call needs a barrier before it.
__device__ inline float block_sum(float value) {
  __shared__ float warp_sums[32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = value;
  __syncthreads();
  return threadIdx.x < 32 ? warp_sum(threadIdx.x < blockDim.x / 32 ? warp_sums[threadIdx.x] : 0) : 0;
}

constexpr int kSumThreads = 1024, kSumLoads = 4, kMostSumBlocks = 4096;

/// Scratch memory. It must start as zeros, and can then serve any number of sums in one stream.
struct SumScratch {
  float block_sums[kMostSumBlocks];
  unsigned finished_blocks;
};

__global__ void __launch_bounds__(kSumThreads)
    sum_vectors(const float* __restrict__ values, size_t count, SumScratch* scratch, float* total) {
  // Up to three floats lie before the first aligned vector, and up to three after the last.
  const size_t head = min(count, -(uintptr_t(values) / 4) % 4), vectors = (count - head) / 4, tail = head + 4 * vectors;
  const float4* const body = reinterpret_cast<const float4*>(values + head);
  float sum = 0;
  if (blockIdx.x == 0 && threadIdx.x < head) sum += values[threadIdx.x];
  if (blockIdx.x == 0 && tail + threadIdx.x < count) sum += values[tail + threadIdx.x];

  const size_t chunk = blockDim.x * kSumLoads;
  for (size_t at = blockIdx.x * chunk + threadIdx.x; at < vectors; at += gridDim.x * chunk) {
    float4 loaded[kSumLoads];  // All are on their way before the first is used.
    for (int i = 0; i < kSumLoads; ++i)
      loaded[i] = at + i * blockDim.x < vectors ? body[at + i * blockDim.x] : float4{};
    for (const float4& four : loaded) sum += (four.x + four.y) + (four.z + four.w);
  }
  sum = block_sum(sum);

  // The block that finishes last adds up the blocks' sums. Its increment also takes the count back to zero.
  bool last = false;
  if (threadIdx.x == 0) {
    scratch->block_sums[blockIdx.x] = sum;
    __threadfence();
    last = atomicInc(&scratch->finished_blocks, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (!__syncthreads_or(last)) return;
  sum = 0;
  for (int block = threadIdx.x; block < gridDim.x; block += blockDim.x) sum += scratch->block_sums[block];
  sum = block_sum(sum);
  if (threadIdx.x == 0) *total = sum;
}

inline void sum_on_gpu(const float* values, size_t count, SumScratch* scratch, float* total) {
  const int blocks = std::clamp<size_t>(divide_up(count, 4 * kSumLoads * kSumThreads), 1, kMostSumBlocks);
  sum_vectors<<<blocks, kSumThreads>>>(values, count, scratch, total);
}
