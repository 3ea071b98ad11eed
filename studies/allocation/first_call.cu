// Why does cudaMalloc take a tenth of a second? The asker's five timed steps; with --apart, start-up step by step.
#include <chrono>
#include <cstdio>
#include <numeric>
#include <vector>

#include "../common/ladder.cuh"

/// Prints each step's own time, and the running total that is easily mistaken for it.
class Stopwatch {
 public:
  template <class Step>
  void time(const char* name, Step step) {
    const auto start = std::chrono::steady_clock::now();
    step();
    const double ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    std::printf("%-20s %11.5f ms, %.3f so far\n", name, ms, total_ms_ += ms);
  }

 private:
  double total_ms_ = 0;
};

__global__ void add_one(int* value) { *value += 1; }

bool time_five_steps(size_t count, bool set_device) {
  Stopwatch watch;
  // The asker made this call before starting the timer. Since CUDA 12 it is the one that creates the context.
  if (set_device) watch.time("cudaSetDevice", [] { check(cudaSetDevice(0)); });
  int *host = nullptr, *device = nullptr;
  const size_t bytes = count * sizeof(int);
  watch.time("malloc", [&] { host = static_cast<int*>(std::malloc(bytes)); });
  if (!host) fail("the host has no room for %zu bytes", bytes);
  watch.time("fill", [&] { std::iota(host, host + count, 0); });
  watch.time("cudaMalloc", [&] { check(cudaMalloc(&device, bytes)); });
  watch.time("cudaMemcpy", [&] { check(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice)); });
  std::vector<int> copied(count);
  check(cudaMemcpy(copied.data(), device, bytes, cudaMemcpyDeviceToHost));
  const bool same = std::equal(copied.begin(), copied.end(), host);
  watch.time("free", [&] {
    check(cudaFree(device));
    std::free(host);
  });
  return same;
}

bool take_start_up_apart(size_t count) {
  Stopwatch watch;
  int devices = 0, result = 0, *first = nullptr, *second = nullptr;
  cudaFuncAttributes attributes;
  const auto launch = [&] {
    add_one<<<1, 1>>>(first);
    check(cudaDeviceSynchronize());
  };
  watch.time("driver", [&] { check(cudaGetDeviceCount(&devices)); });
  watch.time("context", [] { check(cudaFree(nullptr)); });
  watch.time("first-cudaMalloc", [&] { check(cudaMalloc(&first, count * sizeof(int))); });
  watch.time("second-cudaMalloc", [&] { check(cudaMalloc(&second, count * sizeof(int))); });
  watch.time("module", [&] { check(cudaFuncGetAttributes(&attributes, add_one)); });
  check(cudaMemset(first, 0, sizeof(int)));
  check(cudaDeviceSynchronize());
  watch.time("first-launch", launch);
  watch.time("second-launch", launch);
  check(cudaMemcpy(&result, first, sizeof(int), cudaMemcpyDeviceToHost));
  for (int* buffer : {first, second}) check(cudaFree(buffer));
  return result == 2;
}

int main(int argc, char** argv) {
  Flags flags(argc, argv);
  const size_t count = flags.integer("--kib", 1, 1, 1 << 22, "KiB to allocate") * 1024 / sizeof(int);
  const bool set_device = flags.given("--set-device", "call cudaSetDevice first");
  const bool apart = flags.given("--apart", "time the parts of start-up instead");
  flags.finish();
  const Verdict verdict = against_cpu(apart ? take_start_up_apart(count) : time_five_steps(count, set_device));
  std::printf("The result %s.\n", verdict.text.c_str());
  return verdict.acceptable ? 0 : 1;
}
