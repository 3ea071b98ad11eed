// Is `a += a / 10` a branch-free `if (a > 10) a += 1`? It prints where they differ, and times both.
#include <cstdio>
#include <vector>

#include "../common/host.h"
#include "../common/ladder.cuh"

constexpr int kLeast = -30, kMost = 30;

__host__ __device__ inline int with_branch(int a) {
  if (a > 10) a += 1;
  return a;
}

__host__ __device__ inline int with_arithmetic(int a) {
  a += a / 10;
  return a;
}

__global__ void add_if_large(const int* in, int* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = with_branch(in[i]);
}

__global__ void add_a_tenth(const int* in, int* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = with_arithmetic(in[i]);
}

struct Version {
  const char* name;
  void (*kernel)(const int*, int*, int);
  int (*on_cpu)(int);
};

void print_differences() {
  const auto differ = [](int a) { return a >= kLeast && a <= kMost && with_branch(a) != with_arithmetic(a); };
  std::printf("Between %d and %d the results differ", kLeast, kMost);
  for (int a = kLeast; a <= kMost; ++a) {
    if (differ(a) && !differ(a - 1)) std::printf(differ(a + 1) ? " from %d" : " at %d,", a);
    if (differ(a) && differ(a - 1) && !differ(a + 1)) std::printf(a == kMost ? " to %d." : " to %d,", a);
  }
  std::printf("\n");
}

int main(int argc, char** argv) {
  Flags flags(argc, argv);
  const int count = flags.integer("--size", 1 << 20, 1, 1 << 30, "values");
  const auto versions =
      flags.versions<Version>({{"branch", add_if_large, with_branch}, {"arithmetic", add_a_tenth, with_arithmetic}});
  Ladder ladder(flags, "G values/s");
  flags.finish();

  print_differences();
  // At random, so that nearly every warp has lanes on both sides of the test.
  const auto values =
      tabulate<int>(count, [](size_t i) { return kLeast + int(random_bits(i) % (kMost - kLeast + 1)); });
  DeviceArray<int> in(values), out(count);
  for (const Version& version : versions) {
    const auto run = [&] { version.kernel<<<divide_up(count, 256), 256>>>(in.data(), out.data(), count); };
    const auto judge = [&] {
      return against_cpu(out.download() == tabulate<int>(count, [&](size_t i) { return version.on_cpu(values[i]); }));
    };
    ladder.measure(
        version.name, count, [&] { out.poison(); }, run, judge);
  }
  return ladder.exit_status();
}
