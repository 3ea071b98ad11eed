// Clusters and bulk copies. A kernel's name begins with its verdict, and a clean one's result is checked.
#include <cuda.h>

#include <cstdint>
#include <cstring>
#include <initializer_list>

#include "../../programs/runtime_check.h"

constexpr int kThreads = 64, kBlocks = 4, kTileBytes = kThreads * sizeof(int);

#define KERNEL(name) extern "C" __global__ void name(const int* in, int* out, const __grid_constant__ CUtensorMap map)

__device__ uint32_t shared(const void* pointer) { return static_cast<uint32_t>(__cvta_generic_to_shared(pointer)); }
__device__ int own_index() { return static_cast<int>(blockIdx.x * kThreads + threadIdx.x); }
__device__ void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }
__device__ int* in_peer(int* own) { return static_cast<int*>(__cluster_map_shared_rank(own, blockIdx.x % 2 ^ 1)); }

__device__ void init(uint64_t* barrier, int arrivals) {
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared(barrier)), "r"(arrivals));
  sync_cluster();
}

__device__ void expect(uint64_t* barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared(barrier)), "r"(bytes) : "memory");
}

__device__ void wait(uint64_t* barrier, int parity) {
  for (int passed = 0; passed == 0;) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(passed)
                 : "r"(shared(barrier)), "r"(parity)  // Waits.
                 : "memory");
    clock64();  // As in libcu++, whose registers therefore never stop changing.
  }
}

__device__ void fetch(int* tile, const CUtensorMap& map, int row, uint64_t* barrier) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, %2}], [%3];"
               :
               : "r"(shared(tile)), "l"(&map), "r"(row), "r"(shared(barrier))
               : "memory");
}

enum class Bug : uint8_t { kNone, kFirst, kSecond, kThird };

/// Fetches the peer's value, which the peer had fetched from here.
template <Bug Which>
__device__ void exchange(const int* in, int* out) {
  __shared__ int staged[kThreads];
  sync_cluster();
  if (Which != Bug::kThird) in_peer(staged)[threadIdx.x] = in[own_index()];
  Which == Bug::kFirst ? __syncthreads() : sync_cluster();
  out[own_index()] = in_peer(staged)[threadIdx.x] + (Which == Bug::kThird ? 1 : 0);  // The remote read.
  if (Which == Bug::kFirst) out[own_index()] += staged[threadIdx.x];
  if (Which != Bug::kSecond) sync_cluster();
}
KERNEL(clean_exchange) { exchange<Bug::kNone>(in, out); }
KERNEL(unordered_exchange) { exchange<Bug::kFirst>(in, out); }
KERNEL(exited_exchange) { exchange<Bug::kSecond>(in, out); }
KERNEL(undefined_exchange) { exchange<Bug::kThird>(in, out); }

/// Goes through one tile twice.
template <Bug Which>
__device__ void load_tiles(int* out, const CUtensorMap& map, int expected_bytes = kTileBytes) {
  __shared__ alignas(128) int tile[kThreads];
  __shared__ uint64_t full;
  init(&full, 1);
  for (int trip = 0; trip < 2; ++trip) {
    if (threadIdx.x == 0) {
      expect(&full, expected_bytes);
      fetch(tile, map, static_cast<int>(blockIdx.x) * trip, &full);
    }
    Which == Bug::kFirst ? __syncthreads() : wait(&full, trip);
    out[own_index()] = tile[threadIdx.x];  // The tile's read.
    if (Which == Bug::kFirst) wait(&full, trip);
    __syncthreads();
  }
}
KERNEL(clean_load) { load_tiles<Bug::kNone>(out, map); }
KERNEL(early_load) { load_tiles<Bug::kFirst>(out, map); }
KERNEL(stuck_load) { load_tiles<Bug::kNone>(out, map, 2 * kTileBytes); }

/// The second warp produces, and learns from the first that the tile is free again.
template <Bug Which>
__device__ void refill(int* out, const CUtensorMap& map) {
  __shared__ alignas(128) int tile[kThreads];
  __shared__ uint64_t full, empty;
  init(&full, 1);
  init(&empty, 32);
  for (int trip = 0; trip < 2; ++trip) {
    if (threadIdx.x == 32) {
      if (trip > 0) wait(&empty, 0);
      expect(&full, kTileBytes);
      fetch(tile, map, static_cast<int>(blockIdx.x) * trip, &full);
    } else if (threadIdx.x < 32) {
      wait(&full, trip);
      if (Which == Bug::kFirst) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared(&empty)) : "memory");
      for (int half = 0; half < kThreads; half += 32) out[own_index() + half] = tile[threadIdx.x + half];
      if (Which == Bug::kNone) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared(&empty)) : "memory");
    }
  }
}
KERNEL(clean_refill) { refill<Bug::kNone>(out, map); }
KERNEL(unordered_refill) { refill<Bug::kFirst>(out, map); }

template <Bug Which>
__device__ void store_tile(const int* in, int* out) {
  __shared__ alignas(128) int tile[kThreads];
  asm volatile("griddepcontrol.wait;" ::: "memory");
  tile[threadIdx.x] = in[own_index()];  // The tile's write.
  if (Which != Bug::kFirst) asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;"
               :
               : "l"(out + own_index()), "r"(shared(tile)), "n"(kTileBytes)  // Stores.
               : "memory");
  if (Which == Bug::kThird) *static_cast<volatile int*>(tile) = 0;
  if (Which != Bug::kSecond) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}
KERNEL(clean_store) { store_tile<Bug::kNone>(in, out); }
KERNEL(unfenced_store) { store_tile<Bug::kFirst>(in, out); }
KERNEL(abandoned_store) { store_tile<Bug::kSecond>(in, out); }
KERNEL(early_store) { store_tile<Bug::kThird>(in, out); }

/// Each block fetches its own half of the cluster's values, for both.
KERNEL(clean_multicast) {
  __shared__ alignas(128) int tiles[2][kThreads];
  __shared__ uint64_t full;
  init(&full, 1);
  if (threadIdx.x == 0) {
    expect(&full, 2 * kTileBytes);
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
        " [%0], [%1, {0, %2}], [%3], %4;" ::"r"(shared(tiles[blockIdx.x % 2])),
        "l"(&map), "r"(blockIdx.x), "r"(shared(&full)), "h"(uint16_t{3})
        : "memory");
  }
  wait(&full, 0);
  out[own_index() ^ kThreads] = tiles[blockIdx.x % 2 ^ 1][threadIdx.x];
}

KERNEL(clean_remote_store) {
  __shared__ int staged[kThreads];
  __shared__ uint64_t full;
  init(&full, 1);
  if (threadIdx.x == 0) expect(&full, kTileBytes);
  asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"
               :
               : "r"(shared(in_peer(staged + threadIdx.x))), "r"(in[own_index()]),
                 "r"(shared(in_peer(reinterpret_cast<int*>(&full))))
               : "memory");
  wait(&full, 0);
  out[own_index() ^ kThreads] = staged[threadIdx.x];
}

__global__ void __cluster_dims__(2) in_pairs(int* out) {
  out[blockIdx.x] = static_cast<int>(__clusterRelativeBlockRank());
}

__global__ void produce(int* values) { values[threadIdx.x] = 1; }

/// It may read what the launch before it leaves alone at once.
template <Bug Which>
__global__ void consume(const int* in, int* values) {
  const int early = (Which == Bug::kFirst ? values : in)[threadIdx.x];
  if (Which != Bug::kSecond) asm volatile("griddepcontrol.wait;" ::: "memory");
  values[kThreads + threadIdx.x] = early + values[kThreads - 1 - threadIdx.x];
}

void launch_dependents(cudaLaunchAttribute overlap, const int* in, int* values) {
  const cudaLaunchConfig_t config{1, kThreads, 0, nullptr, &overlap, 1};
  for (const auto kernel : {consume<Bug::kNone>, consume<Bug::kFirst>, consume<Bug::kSecond>}) {
    produce<<<1, kThreads>>>(values);
    OK(cudaLaunchKernelEx(&config, kernel, in, values));  // Overlaps.
  }
  produce<<<1, kThreads>>>(values);
  OK(cudaDeviceSynchronize());
  OK(cudaLaunchKernelEx(&config, consume<Bug::kSecond>, in, values));
  produce<<<1, kThreads>>>(values);
  consume<Bug::kSecond><<<1, kThreads>>>(in, values);
}

CUresult encode(CUtensorMap& map, void* tensor, cuuint32_t box_width) {
  void* call = nullptr;
  OK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &call, 12000, cudaEnableDefault));
  const cuuint64_t size[] = {kThreads, kBlocks}, stride[] = {kTileBytes};
  const cuuint32_t box[] = {box_width, 1}, step[] = {1, 1};
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(call)(
      &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, tensor, size, stride, box, step, CU_TENSOR_MAP_INTERLEAVE_NONE,
      CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

void check_shapes(cudaLaunchConfig_t config, int* out) {
  int count = 0;
  OK(cudaOccupancyMaxActiveClusters(&count, in_pairs, &config));
  EXPECT(count >= 66);
  OK(cudaOccupancyMaxPotentialClusterSize(&count, clean_load, &config));
  EXPECT_EQ(count, 8);
  in_pairs<<<4, 1>>>(out);
  EXPECT_EQ(read_back(out + 3), 1);
  config.gridDim = 3;
  REFUSED(cudaLaunchKernelEx(&config, in_pairs, out), cudaErrorInvalidClusterSize);
}

int main(int argc, char** /*argv*/) {
  int values[kBlocks * kThreads], results[kBlocks * kThreads];
  for (int at = 0; at < kBlocks * kThreads; ++at) values[at] = 3 * at + 1;
  int *in = nullptr, *out = nullptr;
  OK(cudaMalloc(&in, sizeof values));
  OK(cudaMalloc(&out, sizeof values));
  OK(cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice));
  CUtensorMap map;
  EXPECT_EQ(encode(map, in, 3), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(encode(map, in, kThreads), CUDA_SUCCESS);

  cudaLaunchAttribute attributes[] = {{cudaLaunchAttributeClusterDimension},
                                      {cudaLaunchAttributeProgrammaticStreamSerialization}};
  attributes[0].val.clusterDim = {2, 1, 1};
  attributes[1].val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{kBlocks, kThreads, 0, nullptr, attributes, 2};
  const auto gives_the_values = [&](auto kernel) {
    OK(cudaMemset(out, 0, sizeof results));
    OK(cudaLaunchKernelEx(&config, kernel, in, out, map));
    OK(cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost));
    return std::memcmp(results, values, sizeof values) == 0;
  };
  if (argc > 1) gives_the_values(stuck_load);
  for (const auto kernel : {clean_exchange, clean_load, clean_refill, clean_store, clean_multicast, clean_remote_store})
    EXPECT(gives_the_values(kernel));
  for (const auto kernel : {unordered_exchange, exited_exchange, undefined_exchange, early_load, unordered_refill,
                            unfenced_store, abandoned_store, early_store})
    gives_the_values(kernel);
  check_shapes(config, out);
  launch_dependents(attributes[1], in, out);
  return finish();
}
