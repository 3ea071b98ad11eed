// Kernels whose blocks decide by what other blocks have done so far.
#include <cuda_runtime.h>

constexpr int kBlocks = 4096, kThreads = 128, kCount = kBlocks * kThreads;

__device__ unsigned scramble(unsigned value) { return (value * 2654435761U) >> 8; }

__global__ void append(unsigned* list, unsigned* length) {
  const unsigned value = scramble(blockIdx.x * blockDim.x + threadIdx.x);
  if (value % 3 == 0) list[atomicAdd(length, 1) * 33 % kCount] = value;
}

__global__ void largest(unsigned* best) {
  const unsigned value = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned seen = *best, expected = ~seen; seen != expected && seen < value;) {
    expected = seen;
    seen = atomicCAS(best, expected, value);
  }
}

__global__ void look_back(volatile unsigned* totals, unsigned* out) {
  if (threadIdx.x != 0) return;
  totals[blockIdx.x] = 1;
  unsigned sum = 0;
  for (int before = static_cast<int>(blockIdx.x) - 1; before >= 0; --before) {
    unsigned total;
    while ((total = totals[before]) == 0) {
    }
    sum += total > 1 ? total - 1 : 1;
    out[blockIdx.x] = sum;
    if (total > 1) break;
  }
  totals[blockIdx.x] = sum + 2;
}

// The polled value reaches the loop's end only through a branch.
__global__ void count_down(volatile unsigned* flags, unsigned* out) {
  flags[blockIdx.x] = 1;
#pragma unroll 1
  for (unsigned missing = gridDim.x; missing > 0;) {
    if (flags[missing - 1] != 0) atomicAdd(&out[--missing], 1);
  }
}

// This one waits for nothing.
__global__ void add_flagged(const volatile unsigned* flags, const unsigned* values, unsigned* out, int count) {
  unsigned sum = 0;
  for (int at = 0; at < count; ++at) {
    if (flags[at] == 0) continue;
    if (values[at] == ~0U) break;
    sum += values[at];
  }
  *out = sum;
}

int main() {
  unsigned *data, *flags;
  cudaMalloc(&data, kCount * sizeof(unsigned));
  cudaMalloc(&flags, 3 * kBlocks * sizeof(unsigned));
  cudaMemset(flags, 0, 3 * kBlocks * sizeof(unsigned));
  append<<<kBlocks, kThreads>>>(data, flags);
  largest<<<kBlocks, kThreads>>>(flags + 1);
  look_back<<<kBlocks, kThreads>>>(flags + kBlocks, data);
  count_down<<<64, kThreads>>>(flags + 2 * kBlocks, data);
  add_flagged<<<1, 1>>>(flags + kBlocks, flags + kBlocks, data, kBlocks);
  return cudaDeviceSynchronize();
}
