// Device buffers with repeatable contents, filled on the host.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <vector>

__host__ __device__ inline uint32_t scramble(uint32_t x) {
  x = (x ^ (x >> 15)) * 0x2c1b3c6dU;
  x = (x ^ (x >> 12)) * 0x297a2d39U;
  return x ^ (x >> 15);
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* data = nullptr;
  cudaMalloc(&data, values.size() * sizeof(T));
  cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return data;
}

// Floating-point values are in (0, 1], and integers in [0, limit).
template <class T>
T* random_buffer(size_t count, uint32_t limit = 1U << 30) {
  static uint32_t seed = 0;
  seed += 0x9e3779b9U;
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) {
    const uint32_t bits = scramble(static_cast<uint32_t>(i) + seed);
    if constexpr (std::is_floating_point_v<T>) {
      values[i] = T((bits >> 8) + 1) / T(1 << 24);
    } else {
      values[i] = T(bits % limit);
    }
  }
  return upload(values);
}

template <class T>
T* zeroed_buffer(size_t count) {
  T* data = nullptr;
  cudaMalloc(&data, count * sizeof(T));
  cudaMemset(data, 0, count * sizeof(T));
  return data;
}

inline int finish() {
  const cudaError_t launch = cudaGetLastError();
  const cudaError_t status = launch != cudaSuccess ? launch : cudaDeviceSynchronize();
  if (status != cudaSuccess) std::fprintf(stderr, "%s\n", cudaGetErrorName(status));
  return status == cudaSuccess ? 0 : 1;
}

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
