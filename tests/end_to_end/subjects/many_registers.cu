// A kernel that wants more registers than a Fermi or an early Kepler has.
#include <cstdio>

constexpr int kValues = 80, kThreads = 128;

__global__ void add_neighbours(int* sums, int rounds) {
  int values[kValues];
  for (int i = 0; i < kValues; ++i) values[i] = sums[(threadIdx.x + i) % kThreads] + 1;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const int first = values[0];
    for (int i = 0; i < kValues; ++i) values[i] += i + 1 < kValues ? values[i + 1] : first;
  }
  int sum = 0;
  for (const int value : values) sum += value;
  __syncthreads();
  sums[threadIdx.x] = sum;
}

int main() {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  std::printf("%s has %d SMs\n", properties.name, properties.multiProcessorCount);
  int* sums;
  cudaMalloc(&sums, kThreads * sizeof(int));
  cudaMemset(sums, 0, kThreads * sizeof(int));
  add_neighbours<<<1, kThreads>>>(sums, 3);
  int sum = 0;
  cudaMemcpy(&sum, sums, sizeof sum, cudaMemcpyDeviceToHost);
  return sum == kValues * 8 ? 0 : 1;
}
