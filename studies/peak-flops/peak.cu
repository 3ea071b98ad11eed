// A peak-FLOPS test that reaches the peak: 1 to 8 chains of multiply-adds in each thread, in any launch shape.
#include <cmath>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "../common/ladder.cuh"

/// Steps between two tests of the loop's counter, which take issue slots from the multiply-adds.
constexpr int kUnrolled = 128;
/// Threads start from this many different values, so the CPU can check all of them.
constexpr int kStarts = 32;
/// A constant is part of the instruction. As a third register it would compete for the register file's two banks.
constexpr double kOffset = 1.0 / 1024;

/// Every value depends on the arguments and reaches the result, so the compiler can remove nothing.
template <class T, int kChains>
__host__ __device__ T run_chains(int start, T scale, int rounds) {
  T values[kChains];
  for (int chain = 0; chain < kChains; ++chain) values[chain] = start + kStarts * chain;
  for (int round = 0; round < rounds; ++round) {
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int step = 0; step < kUnrolled; ++step) {
      for (int chain = 0; chain < kChains; ++chain) values[chain] = std::fma(values[chain], scale, T(kOffset));
    }
  }
  T sum = 0;
  for (int chain = 0; chain < kChains; ++chain) sum += values[chain];
  return sum;
}

template <class T, int kChains>
__global__ void multiply_add(T* out, T scale, int rounds) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  out[thread] = run_chains<T, kChains>(thread % kStarts, scale, rounds);
}

struct Shape {
  int blocks, block;
};

template <class T>
struct Version {
  const char* name;
  int chains;
  void (*kernel)(T*, T, int);
  T (*on_cpu)(int, T, int);
};

template <class T, int... kIndex>
std::vector<Version<T>> all_versions(std::integer_sequence<int, kIndex...>) {
  const char* const names[] = {"1-chain",  "2-chains", "3-chains", "4-chains",
                               "5-chains", "6-chains", "7-chains", "8-chains"};
  return {{names[kIndex], kIndex + 1, multiply_add<T, kIndex + 1>, run_chains<T, kIndex + 1>}...};
}

/// Multiprocessors x lanes x 2 x the highest clock, in GFLOP/s. The runtime does not tell the lanes.
template <class T>
double theoretical_peak() {
  const int capability =
      10 * device_attribute(cudaDevAttrComputeCapabilityMajor) + device_attribute(cudaDevAttrComputeCapabilityMinor);
  const double lanes = capability == 20                                             ? 32
                       : capability == 21                                           ? 48
                       : capability / 10 == 3                                       ? 192
                       : capability == 60 || (capability >= 70 && capability <= 80) ? 64
                                                                                    : 128;
  const int slower = sizeof(T) == 4 ? 1 : device_attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio);
  return device_attribute(cudaDevAttrMultiProcessorCount) * lanes / slower * 2 *
         device_attribute(cudaDevAttrClockRate) / 1e6;
}

template <class T>
void measure(Ladder& ladder, const std::string& name, const Version<T>& version, Shape shape, int rounds) {
  // The values creep upwards without settling, so one step too few changes the result.
  const T scale = 1 - T(1) / (1 << 24);
  std::vector<T> expected(size_t(shape.blocks) * shape.block);
  for (size_t i = 0; i < expected.size(); ++i) {
    expected[i] = i < kStarts ? version.on_cpu(i, scale, rounds) : expected[i % kStarts];
  }
  DeviceArray<T> out(expected.size());
  const auto run = [&] { version.kernel<<<shape.blocks, shape.block>>>(out.data(), scale, rounds); };
  const double flops = 2.0 * version.chains * kUnrolled * rounds * expected.size();
  ladder.measure(
      name, flops, [&] { out.poison(); }, run, [&] { return against_cpu(out.download() == expected); });
}

template <class T>
int run(Flags& flags) {
  const int blocks = flags.integer("--blocks", 0, 1, 1 << 20, "blocks; by default, 8 for each multiprocessor");
  const int block = flags.integer("--block", 256, 1, 1024, "threads in a block");
  const int rounds = flags.integer("--rounds", 1024, 1, 1 << 20, "rounds of 128 steps");
  const bool shapes = flags.given("--shapes", "try a range of launch shapes, named as blocks x threads");
  const auto versions = flags.versions(all_versions<T>(std::make_integer_sequence<int, 8>()));
  Ladder ladder(flags, "GFLOP/s");
  flags.finish();

  std::printf("%-35s %12.4f GFLOP/s\n", "theoretical", theoretical_peak<T>());
  const int multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount);
  for (const Version<T>& version : versions) {
    if (!shapes) {
      measure(ladder, version.name, version, {blocks ? blocks : 8 * multiprocessors, block}, rounds);
      continue;
    }
    for (const int count : {multiprocessors, multiprocessors + 1, 8 * multiprocessors}) {
      for (const int threads : {32, 128, 512}) {
        const std::string name =
            std::string(version.name) + ":" + std::to_string(count) + "x" + std::to_string(threads);
        measure(ladder, name, version, {count, threads}, rounds);
      }
    }
  }
  return ladder.exit_status();
}

int main(int argc, char** argv) {
  Flags flags(argc, argv);
  return flags.given("--double", "compute in double, not float") ? run<double>(flags) : run<float>(flags);
}
