#pragma once

#include "bench/kernels/kernels.h"

namespace warpwhy::bench {

__device__ inline uint32_t lane_index() { return threadIdx.x % 32; }
__device__ inline uint32_t thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T>
__device__ void leave_result(const Arguments& arguments, T value) {
  static_cast<T*>(arguments.results)[thread_index()] = value;
}

__device__ inline void leave_cycles_since(const Arguments& arguments, int64_t start) {
  const int64_t cycles = clock64() - start;
  if (thread_index() == 0 && arguments.cycles != nullptr) *arguments.cycles = cycles;
}

/// Written as PTX, which the compiler neither merges nor moves out of a timed loop.
/// With only two registers to read, it never waits for a register bank.
__device__ inline float times_plus_one(float x, float factor) {
  asm volatile("fma.rn.f32 %0, %0, %1, 0f3F800000;" : "+f"(x) : "f"(factor));
  return x;
}

}  // namespace warpwhy::bench
