// Reads of constants at an index that all lanes share, and texture fetches at coordinates.
#include "bench/kernels/common.cuh"

namespace warpwhy::bench {
namespace {

__constant__ float coefficients[kMostUniformLines * kUniformLineWords];

__global__ void evaluate_polynomial(Arguments arguments) {
  const float one = arguments.one;
  float x = lane_index() & arguments.zero;
#pragma unroll 1
  for (uint32_t round = 0; round < arguments.rounds; ++round) {
#pragma unroll 1
    for (uint32_t word = 0; word < arguments.stride; ++word) x = fmaf(x, one, coefficients[word]);
  }
  leave_result(arguments, x);
}

__device__ float sum_of(float texel) { return texel; }
__device__ float sum_of(float2 texel) { return texel.x + texel.y; }
__device__ float sum_of(float4 texel) { return texel.x + texel.y + texel.z + texel.w; }

template <class Texel>
__global__ void __launch_bounds__(1024) sample(Arguments arguments) {
  // Not at the centre of a texel, where a filter has nothing to do.
  const float x = lane_index() % 2 + 0.25F, y = lane_index() / 2 % 2 + 0.25F;
  float sum = 0;
#pragma unroll 1
  for (uint32_t round = 0; round < arguments.rounds; ++round) {
#pragma unroll
    for (int fetch = 0; fetch < kGathersPerRound; ++fetch)
      sum += sum_of(tex2D<Texel>(arguments.texture, x + fetch, y + (round & arguments.one)));
  }
  leave_result(arguments, sum);
}

}  // namespace

const void* uniform_table() { return coefficients; }
Kernel uniform_kernel() { return evaluate_polynomial; }

Kernel sampling_kernel(int channels) {
  if (channels == 1) return sample<float>;
  return channels == 2 ? sample<float2> : sample<float4>;
}

}  // namespace warpwhy::bench
