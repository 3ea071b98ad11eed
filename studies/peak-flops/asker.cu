// Two usual attempts at a peak-FLOPS test, with their traps. Build it with and without -G.
#include <cmath>
#include <vector>

#include "../common/ladder.cuh"

constexpr int kAccumulators = 8;

/// Eight independent multiply-adds, and a float as the loop's counter.
__host__ __device__ inline float accumulate(float start, float scale, int steps) {
  float values[kAccumulators];
  for (int i = 0; i < kAccumulators; ++i) values[i] = start + i;
  for (float step = 0; step < steps; step += 1) {
    for (int i = 0; i < kAccumulators; ++i) values[i] = values[i] * scale + scale;
  }
  float sum = 0;
  for (int i = 0; i < kAccumulators; ++i) sum += values[i];
  return sum;
}

__global__ void accumulators(float* out, float start, float scale, int steps) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = accumulate(start, scale, steps);
}

/// Each multiply-add waits for the one before.
__host__ __device__ inline float follow_chain(float a, float b, int steps) {
  for (int step = 0; step < steps; ++step) a = a * b + b;
  return a;
}

__global__ void chain(float* out, float start, float scale, int steps) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = follow_chain(start, scale, steps);
}

constexpr int kConstantSteps = 100000;

/// The same chain from constants. The compiler can work out its result, and then leaves no loop.
__global__ void constant_chain(float* out, float, float, int) {
  float a = 1, b = -1;
  for (int step = 0; step < kConstantSteps; ++step) a = a * b + b;
  out[blockIdx.x * blockDim.x + threadIdx.x] = a;
}

struct Version {
  const char* name;
  void (*kernel)(float*, float, float, int);
  float (*on_cpu)(float, float, int);
  int chains;
};

int main(int argc, char** argv) {
  Flags flags(argc, argv);
  const int blocks = flags.integer("--blocks", 200, 1, 1 << 20, "blocks");
  const int block = flags.integer("--block", 256, 1, 1024, "threads in a block");
  const int given_steps = flags.integer("--steps", 100000, 1, 1 << 24, "steps of the loop; constant-chain has 100000");
  const bool overflow = flags.given("--overflow", "allocate the output of one block only, as the asker did");
  const auto versions = flags.versions<Version>({{"accumulators", accumulators, accumulate, kAccumulators},
                                                 {"chain", chain, follow_chain, 1},
                                                 {"constant-chain", constant_chain, follow_chain, 1}});
  Ladder ladder(flags, "GFLOP/s");
  flags.finish();

  DeviceArray<float> out(overflow ? block : blocks * block);
  for (const Version& version : versions) {
    const int steps = version.kernel == constant_chain ? kConstantSteps : given_steps;
    // With these every value is a small integer, so the CPU need not fuse its multiply-adds to agree.
    const float start = 1, scale = -1, expected = version.on_cpu(start, scale, steps);
    const auto run = [&] { version.kernel<<<blocks, block>>>(out.data(), start, scale, steps); };
    const auto judge = [&] {
      const std::vector<float> got = out.download();
      return against_cpu(got == std::vector<float>(got.size(), expected));
    };
    ladder.measure(
        version.name, 2.0 * version.chains * steps * blocks * block, [&] { out.poison(); }, run, judge);
  }
  return ladder.exit_status();
}
