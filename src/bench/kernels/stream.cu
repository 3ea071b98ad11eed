// Reading, writing and copying at full speed. Blocks start in order, so all SMs together go round the working set, and
// a tile is used again only after all the others have been.
#include "bench/kernels/common.cuh"

namespace warpwhy::bench {
namespace {

constexpr int kVectorsPerThread = kTileBytesPerThread / sizeof(uint4);

/// Calls `visit` with the index of this thread's first vector in each of the block's tiles.
template <class Visit>
__device__ void for_each_tile(const Arguments& arguments, Visit visit) {
  const auto tiles = static_cast<uint32_t>(arguments.size);
  uint32_t tile = blockIdx.x * arguments.rounds % tiles;
#pragma unroll 1
  for (uint32_t round = 0; round < arguments.rounds; ++round) {
    visit(uint64_t{tile} * (kVectorsPerThread * blockDim.x) + threadIdx.x);
    tile = tile + 1 == tiles ? 0 : tile + 1;
  }
}

template <bool kThroughL1>
__global__ void __launch_bounds__(1024) read_tiles(Arguments arguments) {
  uint32_t sum = 0;
  for_each_tile(arguments, [&](uint64_t first) {
    const uint4* data = static_cast<const uint4*>(arguments.data) + first;
    uint4 words[kVectorsPerThread];
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      words[i] = kThroughL1 ? __ldca(data + i * blockDim.x) : __ldcg(data + i * blockDim.x);
    }
#pragma unroll
    for (const uint4& four : words) sum += four.x + four.y + four.z + four.w;
  });
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  if (lane_index() == 0)
    atomicAdd(static_cast<uint32_t*>(arguments.results) + blockIdx.x % kSumCount * kSumSpacing, sum);
}

__global__ void __launch_bounds__(1024) write_tiles(Arguments arguments) {
  for_each_tile(arguments, [&](uint64_t first) {
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      const uint64_t at = first + i * blockDim.x;
      const uint32_t word = static_cast<uint32_t>(4 * at) * kWordFactor + arguments.salt;
      static_cast<uint4*>(arguments.data)[at] = {word, word + kWordFactor, word + 2 * kWordFactor,
                                                 word + 3 * kWordFactor};
    }
  });
}

__global__ void __launch_bounds__(1024) copy_tiles(Arguments arguments) {
  for_each_tile(arguments, [&](uint64_t first) {
    uint4 words[kVectorsPerThread];
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      words[i] = __ldcg(static_cast<const uint4*>(arguments.source) + first + i * blockDim.x);
    }
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) static_cast<uint4*>(arguments.data)[first + i * blockDim.x] = words[i];
  });
}

}  // namespace

Kernel read_kernel(bool through_l1) { return through_l1 ? read_tiles<true> : read_tiles<false>; }
Kernel write_kernel() { return write_tiles; }
Kernel copy_kernel() { return copy_tiles; }

}  // namespace warpwhy::bench
