// Lanes that part, and blocks of different lengths in grids of a few waves.
#include "buffers.cuh"
#include "chain.cuh"

constexpr int kSms = 132;

__global__ void skip_a_part(float* out, int mask, int steps) {
  float x = threadIdx.x;
#pragma unroll 1
  for (int s = 0; s < steps; ++s) {
    if (((threadIdx.x ^ s * 64) & mask) == 0) x = chain<20>(x, 1);
    x += 2;
  }
  out[thread_index()] = x;
}

__global__ void take_sides(float* out, int mask, int steps) {
  float x = threadIdx.x;
#pragma unroll 1
  for (int s = 0; s < steps; ++s) x = ((threadIdx.x ^ s * 64) & mask) == 0 ? chain<12>(x, 1) : chain<14>(x, s);
  out[thread_index()] = x;
}

__global__ void leave_in_turn(float* out, int mask, int steps) {
  float x = threadIdx.x;
#pragma unroll 1
  for (int s = 0; s < steps; ++s) {
#pragma unroll 1
    for (int k = threadIdx.x & mask; k < 32; ++k) x = x * x + 1;
    x += 2;
  }
  out[thread_index()] = x;
}

enum class Shape { kRising, kFalling, kMiddle, kRandom, kRare };

__device__ int trips_of_block(Shape shape, int most) {
  const int place = blockIdx.x * most / gridDim.x;
  switch (shape) {
    case Shape::kRising: return place;
    case Shape::kFalling: return most - place;
    case Shape::kMiddle: return abs(2 * place - most) < most / 4 && scramble(blockIdx.x) % 3 != 0 ? most : most / 32;
    case Shape::kRandom: return scramble(blockIdx.x) % most;
    default: return scramble(blockIdx.x) % 16 == 0 ? most : most / 16;
  }
}

__global__ void uneven_blocks(float* out, Shape shape, int most) {
  float x = threadIdx.x, y = blockIdx.x;
#pragma unroll 1
  for (int trip = trips_of_block(shape, most); trip > 0; --trip) x = chain<6>(x, 1), y = chain<6>(y, 2);
  out[thread_index()] = x + y;
}

int main() {
  float* out = zeroed_buffer<float>(4 << 20);
  for (const int threads : {32, 1024}) {
    for (const int mask : {0, 1}) skip_a_part<<<kSms, threads>>>(out, mask, 512);
    for (const int mask : {0, 1}) take_sides<<<kSms, threads>>>(out, mask, 512);
    for (const int mask : {0, 7, 31}) leave_in_turn<<<kSms, threads>>>(out, mask, 64);
  }
  for (const int blocks : {1500, 4096, 16384}) {
    for (const Shape shape : {Shape::kRising, Shape::kFalling, Shape::kMiddle, Shape::kRandom, Shape::kRare})
      uneven_blocks<<<blocks, 256>>>(out, shape, 400);
  }
  return finish();
}
