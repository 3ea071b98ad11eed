// Hopper's mechanisms in CUDA C++: a matrix product with a producer warp, and traffic within a cluster.
// It launches each kernel once, checks its result, and prints its name. An argument chooses those that start so.
#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cuda/ptx>
#include <string>
#include <vector>

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;

#define SUMS8(d, i)                                                                                           \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), \
      "+f"(d[i + 7])
#define SUMS(d) \
  SUMS8(d, 0), SUMS8(d, 8), SUMS8(d, 16), SUMS8(d, 24), SUMS8(d, 32), SUMS8(d, 40), SUMS8(d, 48), SUMS8(d, 56)

constexpr int kSide = 2048, kTile = 128, kDepth = 64, kTileBytes = kTile * kDepth * 2;

__device__ void add_product(float (&sums)[64], const char* a, const char* b) {
  const auto describe = [](const char* tile) { return __cvta_generic_to_shared(tile) / 16 | 64ULL << 32 | 1ULL << 62; };
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,"
      "%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,"
      "%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63}, %64, %65, 1, 1, 1, 0, 0;"
      : SUMS(sums)
      : "l"(describe(a)), "l"(describe(b))
      : "memory");
}

/// Two warpgroups multiply, and the last warp fetches. With kPending, a stage is freed one trip later.
template <int kStages, int kPending, int kBlocksOnAnSm>
__global__ void __launch_bounds__(288, kBlocksOnAnSm)
    product(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, half2* c) {
  extern __shared__ __align__(1024) char tiles[];
  __shared__ uint64_t full[kStages], empty[kStages];
  const int row = blockIdx.y * kTile, column = blockIdx.x * kTile;
  if (threadIdx.x < kStages) {
    ptx::mbarrier_init(&full[threadIdx.x], 1);
    ptx::mbarrier_init(&empty[threadIdx.x], 2);
  }
  ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
  if (threadIdx.x >= 256) {
    for (int step = 0; step < kSide / kDepth && threadIdx.x == 256; ++step) {
      const int stage = step % kStages;
      char* tile = tiles + 2 * stage * kTileBytes;
      while (!ptx::mbarrier_try_wait_parity(&empty[stage], step / kStages % 2 ^ 1)) continue;
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full[stage], 2 * kTileBytes);
      ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, &a, {step * kDepth, row}, &full[stage]);
      ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile + kTileBytes, &b, {step * kDepth, column},
                                &full[stage]);
    }
    return;
  }
  float sums[64] = {};
  asm volatile("" : SUMS(sums));
#pragma unroll 1
  for (int step = 0; step < kSide / kDepth; ++step) {
    const char* tile = tiles + 2 * (step % kStages) * kTileBytes;
    while (!ptx::mbarrier_try_wait_parity(&full[step % kStages], step / kStages % 2)) continue;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    for (int at = 0; at < 2 * kDepth; at += 32)
      add_product(sums, tile + threadIdx.x / 128 * kTileBytes / 2 + at, tile + kTileBytes + at);
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
    if (threadIdx.x % 128 == 0 && step >= kPending) ptx::mbarrier_arrive(&empty[(step - kPending) % kStages]);
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS(sums)::"memory");
  c += ((row + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4) * kSide + column) / 2 + threadIdx.x % 4;
  for (int at = 0; at < 32; ++at) c[at % 2 * 4 * kSide + at / 2 * 4] = {sums[2 * at], sums[2 * at + 1]};
}

enum class Remote : uint8_t { kBarrier, kChase, kLoad, kWideLoad, kStore, kScatteredLoad, kAdd, kScatteredAdd };
constexpr int kWords = 4096, kTrips = 256;

/// Each block works in the shared memory of the next. All words begin as 1.
template <Remote kKind, int kVariant>
__global__ void in_cluster(int* out) {
  __shared__ __align__(16) int words[kWords];
  const cg::cluster_group cluster = cg::this_cluster();
  for (int at = threadIdx.x; at < kWords; at += blockDim.x) words[at] = 1;
  int* next = cluster.map_shared_rank(words, (cluster.block_rank() + 1) % cluster.num_blocks());
  cluster.sync();
  int sum = 0;
#pragma unroll 8
  for (int trip = 0; trip < kTrips; ++trip) {
    const uint32_t at = (trip * blockDim.x + threadIdx.x) % kWords, scattered = at * at * 2654435761U >> 20;
    if (kKind == Remote::kBarrier) cluster.sync();
    if (kKind == Remote::kChase) sum += next[sum];
    if (kKind == Remote::kLoad || kKind == Remote::kScatteredLoad) sum += next[kKind == Remote::kLoad ? at : scattered];
    if (kKind == Remote::kWideLoad) {
      const int4 four = reinterpret_cast<int4*>(next)[at % (kWords / 4)];
      sum += four.x * four.y * four.z * four.w;
    }
    if (kKind == Remote::kStore) next[at] = trip;
    if (kKind >= Remote::kAdd) atomicAdd(next + (kKind == Remote::kAdd ? at : scattered), trip);
  }
  cluster.sync();
  out[blockIdx.x] = sum == 0 ? kTrips : sum;
}

std::string chosen;

template <class T, class Launch>
void run(const std::string& name, T* out, int count, T expected, Launch launch) {
  if (name.rfind(chosen, 0) != 0) return;
  cudaMemset(out, 0, count * sizeof(T));
  launch();
  std::vector<T> results(count);
  cudaMemcpy(results.data(), out, count * sizeof(T), cudaMemcpyDeviceToHost);
  if (std::count(results.begin(), results.end(), expected) != count) {
    std::fprintf(stderr, "%s is wrong: %s\n", name.c_str(), cudaGetErrorString(cudaGetLastError()));
    std::exit(1);
  }
  std::puts(name.c_str());
}

CUtensorMap map_of_ones() {
  const std::vector<half> ones(kSide * kSide, 1);
  void *matrix = nullptr, *call = nullptr;
  cudaMalloc(&matrix, 2 * ones.size());
  cudaMemcpy(matrix, ones.data(), 2 * ones.size(), cudaMemcpyHostToDevice);
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &call, 12000, cudaEnableDefault);
  const cuuint64_t size[] = {kSide, kSide}, stride[] = {2 * kSide};
  const cuuint32_t box[] = {kDepth, kTile}, step[] = {1, 1};
  CUtensorMap map;
  reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(call)(
      &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, size, stride, box, step, CU_TENSOR_MAP_INTERLEAVE_NONE,
      CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

template <int kStages, int kPending, int kBlocksOnAnSm = 1>
void run_product(const CUtensorMap& a, const CUtensorMap& b, half* c) {
  const auto kernel = product<kStages, kPending, kBlocksOnAnSm>;
  const int bytes = std::max(2 * kStages * kTileBytes, kBlocksOnAnSm == 1 ? 120 << 10 : 0);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  run("producer/fitted/s" + std::to_string(kStages) + "-p" + std::to_string(kPending) + "-b" +
          std::to_string(kBlocksOnAnSm),
      c, kSide * kSide, half(kSide),
      [&] { kernel<<<dim3(kSide / kTile, kSide / kTile), 288, bytes>>>(a, b, reinterpret_cast<half2*>(c)); });
}

template <Remote kKind, int kSize>
void run_in_cluster(const std::string& name, int blocks, int threads, int* out) {
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {kSize, 1, 1};
  const cudaLaunchConfig_t config{blocks, threads, 0, nullptr, &cluster, 1};
  run("cluster/fitted/" + name + "-c" + std::to_string(kSize) + "-" + std::to_string(blocks) + "x" +
          std::to_string(threads),
      out, blocks, kTrips, [&] { cudaLaunchKernelEx(&config, in_cluster<kKind, kSize>, out); });
}

template <int kSize>
void run_clusters(int* out) {
  run_in_cluster<Remote::kBarrier, kSize>("barrier", 64, 32, out);
  run_in_cluster<Remote::kBarrier, kSize>("barrier", 528, 256, out);
  run_in_cluster<Remote::kChase, kSize>("chase", 64, 32, out);
  for (const int blocks : {64, 528}) {
    run_in_cluster<Remote::kLoad, kSize>("load", blocks, 512, out);
    run_in_cluster<Remote::kWideLoad, kSize>("wide-load", blocks, 512, out);
    run_in_cluster<Remote::kScatteredLoad, kSize>("scattered-load", blocks, 512, out);
    run_in_cluster<Remote::kStore, kSize>("store", blocks, 512, out);
    run_in_cluster<Remote::kAdd, kSize>("add", blocks, 512, out);
    run_in_cluster<Remote::kScatteredAdd, kSize>("scattered-add", blocks, 512, out);
  }
}

int main(int argc, char** argv) {
  const CUtensorMap a = map_of_ones(), b = map_of_ones();
  half* c = nullptr;
  cudaMalloc(&c, 2 * kSide * kSide);
  for (int at = 1; at < argc; ++at) {
    chosen = argv[at];
    run_product<1, 0>(a, b, c);
    run_product<2, 0>(a, b, c);
    run_product<2, 1>(a, b, c);
    run_product<3, 0>(a, b, c);
    run_product<3, 1>(a, b, c);
    run_product<4, 1>(a, b, c);
    run_product<6, 1>(a, b, c);
    run_product<1, 0, 2>(a, b, c);
    run_product<2, 0, 2>(a, b, c);
    run_product<3, 1, 2>(a, b, c);
    run_clusters<2>(reinterpret_cast<int*>(c));
    run_clusters<8>(reinterpret_cast<int*>(c));
  }
}
