// Calls that ptxas does not inline: direct, through a pointer, and recursive.
#include "buffers.cuh"

constexpr int kSms = 132;

__device__ __noinline__ float bend(float x, float y) { return x * x * y + y; }
__device__ __noinline__ float twist(float x, float y) { return fminf(x + y, y * x); }
__device__ __noinline__ int count_ways(int n) { return n < 2 ? 1 : count_ways(n - 1) + count_ways(n - 2); }
__device__ float (*functions[2])(float, float) = {bend, twist};

__global__ void call_directly(float* out, int trips) {
  float x = threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) x = twist(bend(x, 0.5F), 0.25F);
  out[thread_index()] = x;
}

__global__ void call_by_pointer(float* out, int trips, int together) {
  float x = threadIdx.x;
  const int own = threadIdx.x / together;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) x = functions[(own + trip) % 2](x, 0.5F);
  out[thread_index()] = x;
}

__global__ void recurse(float* out, int depth, int mask) {
  out[thread_index()] = count_ways(depth - (threadIdx.x & mask));
}

int main() {
  float* out = zeroed_buffer<float>(16 * kSms * 128);
  for (const int blocks : {kSms, 16 * kSms}) {
    call_directly<<<blocks, 128>>>(out, 256);
    for (const int together : {32, 1}) call_by_pointer<<<blocks, 128>>>(out, 256, together);
    for (const int mask : {0, 3}) recurse<<<blocks, 128>>>(out, 10, mask);
  }
  return finish();
}
