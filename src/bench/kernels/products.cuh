// The kernel for each form of mma.
#pragma once

#include <cuda_fp16.h>

#include "bench/kernels/common.cuh"

namespace warpwhy::bench {

// A register full of ones, of each type.
inline constexpr uint32_t kF16Ones = 0x3c00'3c00, kBf16Ones = 0x3f80'3f80, kTf32Ones = 0x3f80'0000,
                          kE4m3Ones = 0x3838'3838, kInt8Ones = 0x0101'0101, kInt4Ones = 0x1111'1111, kBitOnes = ~0U;

template <class Sum>
__device__ double sum_in(uint32_t bits) {
  Sum sum;
  memcpy(&sum, &bits, sizeof sum);
  return static_cast<float>(sum);
}

template <class Form>
__global__ void __launch_bounds__(kMmaThreads) add_products(Arguments arguments) {
  typename Form::Register sums[kMostChains][4];
#pragma unroll
  for (int at = 0; at < 4 * kMostChains; ++at) sums[at / 4][at % 4] = at * arguments.zero;
  typename Form::Register ones = Form::kOnes * arguments.one;
  const int64_t start = clock64();
#pragma unroll 1
  for (uint32_t round = 0; round < arguments.rounds; ++round) {
#pragma unroll
    for (int step = 0; step < kProductsPerRound; ++step) {
      // Or ptxas would multiply once, before the loop, and only add in it.
      if (Form::kOnes == kE4m3Ones) ones *= arguments.one;
      Form::add(sums[step % kMostChains], ones);
    }
  }
  __syncthreads();
  leave_cycles_since(arguments, start);
  double total = 0;
#pragma unroll
  for (int chain = 0; chain < kMostChains; ++chain) total += Form::value(sums[chain][0]);
  leave_result(arguments, total / kMostChains);
}

#if __CUDA_ARCH__ >= 800
#define WARPWHY_MMA(TEXT, R) \
  asm volatile("mma.sync.aligned." TEXT ";" : "+" R(d[0]), "+" R(d[1]), "+" R(d[2]), "+" R(d[3]) : R(ones))
#else
#define WARPWHY_MMA(TEXT, R) d[0] = ones
#endif

// In a form's text, the sums are %0 to %3, and the ones are %4.
#define WARPWHY_NARROW_FORM(Name, Sum, ONES, TEXT)                                     \
  struct Name {                                                                        \
    using Register = uint32_t;                                                         \
    static constexpr uint32_t kOnes = ONES;                                            \
    __device__ static void add(uint32_t* d, uint32_t ones) { WARPWHY_MMA(TEXT, "r"); } \
    __device__ static double value(uint32_t bits) { return sum_in<Sum>(bits); }        \
  }
#define WARPWHY_FP64_FORM(Name, TEXT)                                              \
  struct Name {                                                                    \
    using Register = double;                                                       \
    static constexpr double kOnes = 1;                                             \
    __device__ static void add(double* d, double ones) { WARPWHY_MMA(TEXT, "d"); } \
    __device__ static double value(double sum) { return sum; }                     \
  }
#define WARPWHY_SHALLOW " {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3}"
#define WARPWHY_DEEP " {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3}"

}  // namespace warpwhy::bench
