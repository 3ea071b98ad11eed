// launches COUNT CYCLES: prints the mean time, in seconds, of launches that each spin for that many cycles.
#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long count = std::atol(argv[1]);
  const long long cycles = std::atoll(argv[2]);
  spin<<<1, 32>>>(cycles);
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  for (long launch = 0; launch < count; ++launch) spin<<<1, 32>>>(cycles);
  const cudaError_t status = cudaDeviceSynchronize();
  std::printf("%g\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count);
  return status;
}
