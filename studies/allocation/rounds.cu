// A loop that needs scratch memory in each round, and four ways to get it. The kernel is tiny, to show the allocator.
#include <cstdint>
#include <vector>

#include "../common/ladder.cuh"

constexpr int kProbes = 256;
constexpr size_t kRowBytes = 1024;

struct Job {
  size_t bytes;
  int rounds;
  unsigned* checksums;
};

/// Writes and reads words all over the scratch memory.
__global__ void use_scratch(unsigned* scratch, size_t stride, unsigned round, unsigned* checksums) {
  const unsigned t = threadIdx.x;
  scratch[t * stride] = round + t;
  __syncthreads();
  checksums[t] += scratch[(kProbes - 1 - t) * stride];
}

void work(const Job& job, void* scratch, int round) {
  use_scratch<<<1, kProbes>>>(static_cast<unsigned*>(scratch), job.bytes / 4 / kProbes, round, job.checksums);
}

/// cudaFree also waits for the device, so nothing overlaps.
void with_malloc(const Job& job) {
  for (int round = 0; round < job.rounds; ++round) {
    void* scratch = nullptr;
    check(cudaMalloc(&scratch, job.bytes));
    work(job, scratch, round);
    check(cudaFree(scratch));
  }
}

void with_malloc_pitch(const Job& job) {
  for (int round = 0; round < job.rounds; ++round) {
    void* scratch = nullptr;
    size_t pitch = 0;
    check(cudaMallocPitch(&scratch, &pitch, kRowBytes, job.bytes / kRowBytes));
    work(job, scratch, round);
    check(cudaFree(scratch));
  }
}

void with_one_allocation(const Job& job) {
  static DeviceArray<char> scratch(job.bytes);
  for (int round = 0; round < job.rounds; ++round) work(job, scratch.data(), round);
}

void with_pool(const Job& job) {
  // Without this the pool gives its free memory back whenever the host waits for the device.
  int device = 0;
  cudaMemPool_t pool = nullptr;
  uint64_t keep = UINT64_MAX;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetDefaultMemPool(&pool, device));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  for (int round = 0; round < job.rounds; ++round) {
    void* scratch = nullptr;
    check(cudaMallocAsync(&scratch, job.bytes, cudaStreamLegacy));
    work(job, scratch, round);
    check(cudaFreeAsync(scratch, cudaStreamLegacy));
  }
}

struct Version {
  const char* name;
  void (*run)(const Job&);
};

int main(int argc, char** argv) {
  Flags flags(argc, argv);
  const size_t bytes = flags.integer("--kib", 256 << 10, 1, 1 << 26, "KiB of scratch memory") * 1024;
  const int rounds = flags.integer("--rounds", 100, 1, 1000000, "rounds");
  const auto versions = flags.versions<Version>({{"malloc", with_malloc},
                                                 {"malloc-pitch", with_malloc_pitch},
                                                 {"reuse", with_one_allocation},
                                                 {"pool", with_pool}});
  Ladder ladder(flags, "k rounds/s");
  flags.finish();

  std::vector<unsigned> expected(kProbes);
  for (int t = 0; t < kProbes; ++t) {
    for (int round = 0; round < rounds; ++round) expected[t] += round + kProbes - 1 - t;
  }
  DeviceArray<unsigned> checksums(kProbes);
  const Job job{bytes, rounds, checksums.data()};
  const auto judge = [&] { return against_cpu(checksums.download() == expected); };
  for (const Version& version : versions) {
    ladder.measure(
        version.name, 1e6 * rounds, [&] { checksums.fill_bytes(0); }, [&] { version.run(job); }, judge);
  }
  return ladder.exit_status();
}
