// A kernel for each way of being ordered or not. The name says what the check must find: `racy_` an error, `noted_`
// only a note, `clean_` nothing. Each runs with 4 blocks of 64 threads, on zeroed memory.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#define KERNEL(name) extern "C" __global__ void name(int* data, int* flags)

__device__ int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL(racy_missing_barrier) {
  __shared__ int staged[64];
  staged[threadIdx.x] = data[thread_number()];       // The write.
  data[thread_number()] = staged[63 - threadIdx.x];  // The read.
}

template <bool WaitsAfterReads>
__device__ void refill(int* data, int trips) {
  __shared__ int tile[64];
  for (int trip = 0; trip < trips; ++trip) {
    tile[threadIdx.x] = trip;
    __syncthreads();
    data[thread_number()] += tile[threadIdx.x ^ 32];
    if (WaitsAfterReads) __syncthreads();
  }
}
KERNEL(racy_refilled_tile) { refill<false>(data, flags[0] + 3); }
KERNEL(clean_refilled_tile) { refill<true>(data, flags[0] + 3); }

KERNEL(clean_neighbouring_bytes) { reinterpret_cast<char*>(data)[threadIdx.x * gridDim.x + blockIdx.x] += 1; }

template <int Field>
__device__ void update_structs(int* data) {
  char* own = reinterpret_cast<char*>(data) + 3 * thread_number();
  own[0] = own[Field] + 1;
}
KERNEL(clean_fields_of_structs) { update_structs<2>(data); }
KERNEL(racy_field_of_the_next_struct) { update_structs<3>(data); }

KERNEL(racy_byte_in_a_word) {
  if (thread_number() == 0) data[0] = 1;
  if (thread_number() == 100) flags[0] = reinterpret_cast<char*>(data)[3];
}

// The writer is the latest reader, and its block has passed a barrier; only the other blocks' reads show the race.
KERNEL(racy_many_readers) {
  flags[thread_number()] = data[0];
  __syncthreads();
  if (thread_number() == 255) data[0] = 1;
}

KERNEL(racy_lanes_of_one_store) {
  if (thread_number() < 32) data[0] = threadIdx.x;
}
KERNEL(noted_same_value) { data[0] = 7; }
KERNEL(racy_increment) { data[blockIdx.x] += 1; }
KERNEL(clean_atomic_increment) { atomicAdd(data, 1); }

template <bool WaitsBefore, bool WaitsAfter>
__device__ void count_in_shared(int* data) {
  __shared__ int bins[64];
  bins[threadIdx.x] = 0;
  if (WaitsBefore) __syncthreads();
  atomicAdd(&bins[threadIdx.x * 5 % 64], 1);
  if (WaitsAfter) __syncthreads();
  data[thread_number()] = bins[threadIdx.x];
}
KERNEL(racy_shared_bins_cleared_late) { count_in_shared<false, true>(data); }
KERNEL(racy_shared_bins_read_early) { count_in_shared<true, false>(data); }
KERNEL(clean_shared_bins) { count_in_shared<true, true>(data); }

// One warp makes a plain access, and the other an atomic, so each order of the two occurs alone.
template <int AtomicWarp, bool Stores>
__device__ void meet_an_atomic(int* data) {
  __shared__ int counts[32];
  if (threadIdx.x < 32) counts[threadIdx.x] = 0;
  __syncthreads();
  if (threadIdx.x / 32 == AtomicWarp) {
    atomicAdd(&counts[threadIdx.x % 32], 1);
  } else if (Stores) {
    counts[threadIdx.x % 32] = 5;
  } else {
    data[thread_number()] = counts[threadIdx.x % 32];
  }
}
KERNEL(racy_shared_atomic_then_load) { meet_an_atomic<0, false>(data); }
KERNEL(racy_shared_load_then_atomic) { meet_an_atomic<1, false>(data); }
KERNEL(racy_shared_atomic_then_store) { meet_an_atomic<0, true>(data); }
KERNEL(racy_shared_store_then_atomic) { meet_an_atomic<1, true>(data); }

KERNEL(racy_reset_before_atomics) {
  if (thread_number() == 0) data[0] = 0;
  __syncthreads();
  atomicAdd(data, 1);
}

KERNEL(racy_pointer_from_memory) {
  __shared__ int* target;
  if (threadIdx.x == 0) target = data;
  __syncthreads();
  flags[thread_number()] = data[255];
  if (thread_number() == 255) target[255] = 1;
}

template <class Between>
__device__ void swap_with_lane(int* data, int distance, Between between) {
  __shared__ int slots[64];
  slots[threadIdx.x] = threadIdx.x;
  const int extra = between();
  data[thread_number()] = slots[threadIdx.x ^ distance] + extra;
}
__device__ int sync_halves() { return __syncwarp(threadIdx.x & 16 ? 0xffff0000 : 0xffff), 0; }
KERNEL(clean_syncwarp) {
  swap_with_lane(data, 16, [] { return __syncwarp(), 0; });
}
KERNEL(racy_syncwarp_across_warps) {
  swap_with_lane(data, 32, [] { return __syncwarp(), 0; });
}
KERNEL(clean_half_syncwarp) { swap_with_lane(data, 1, sync_halves); }
KERNEL(racy_half_syncwarp) { swap_with_lane(data, 16, sync_halves); }
KERNEL(racy_shuffle_is_no_barrier) {
  swap_with_lane(data, 1, [] { return __shfl_xor_sync(~0U, int(threadIdx.x), 1); });
}

KERNEL(noted_lockstep) {
  __shared__ volatile int sums[64];
  sums[threadIdx.x] = threadIdx.x;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  for (int distance = 32; distance > 0; distance /= 2)
    sums[threadIdx.x] = sums[threadIdx.x] + sums[threadIdx.x + distance];
  if (threadIdx.x == 0) data[blockIdx.x] = sums[0];
}

KERNEL(clean_named_barrier) {
  __shared__ int made[32];
  if (threadIdx.x < 32) {
    made[threadIdx.x] = 1;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    data[thread_number()] = made[63 - threadIdx.x];
  }
}

template <class Fence>
__device__ void last_block_sums(int* data, int* flags, Fence fence) {
  __shared__ bool is_last;
  data[thread_number()] = 1;
  fence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(flags, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  for (int block = 0; block < gridDim.x; ++block) flags[1 + threadIdx.x] += data[block * blockDim.x + threadIdx.x];
  if (threadIdx.x == 0) flags[0] = 0;
}
KERNEL(clean_last_block) {
  last_block_sums(data, flags, [] { __threadfence(); });
}
KERNEL(racy_last_block_without_fence) {
  last_block_sums(data, flags, [] {});
}
KERNEL(racy_last_block_with_block_fence) {
  last_block_sums(data, flags, [] { __threadfence_block(); });
}

template <bool Fences>
__device__ void add_under_lock(int* data, int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  if (Fences) __threadfence();
  data[0] += 1;
  if (Fences) __threadfence();
  atomicExch(lock, 0);
}
KERNEL(clean_lock) { add_under_lock<true>(data, flags); }
KERNEL(racy_lock_without_fences) { add_under_lock<false>(data, flags); }

// Each block waits for the next, which has yet to start, and so hears of the last block only through the others.
template <bool Acquires, bool WritesLate>
__device__ void pass_along(int* data, int* flags) {
  if (threadIdx.x != 0) return;
  for (int seen = blockIdx.x == 3; seen == 0;) {
    if (Acquires) asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(flags + blockIdx.x + 1) : "memory");
    if (!Acquires) asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(flags + blockIdx.x + 1) : "memory");
  }
  if (blockIdx.x == 0) data[1] = data[0];
  if (blockIdx.x == 3 && !WritesLate) data[0] = 5;
  asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(flags + blockIdx.x) : "memory");
  if (blockIdx.x == 3 && WritesLate) data[0] = 5;
}
KERNEL(clean_chain) { pass_along<true, false>(data, flags); }
KERNEL(racy_chain_without_acquire) { pass_along<false, false>(data, flags); }
KERNEL(racy_relaxed_flag) {
  if (threadIdx.x != 0 || blockIdx.x > 1) return;
  if (blockIdx.x == 0) {
    data[0] = 5;
    asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(flags) : "memory");
    return;
  }
  for (int seen = 0; seen == 0;) asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(flags) : "memory");
  data[1] = data[0];
}
KERNEL(racy_write_after_release) { pass_along<true, true>(data, flags); }

template <bool WaitsAfterReads>
__device__ void rotate_grid(int* data) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  data[thread_number()] = 1;
  grid.sync();
  const int next = data[(thread_number() + 64) % 256];
  if (WaitsAfterReads) grid.sync();
  data[thread_number()] = next + 1;
}
KERNEL(clean_grid_sync) { rotate_grid<true>(data); }
KERNEL(racy_one_grid_sync) { rotate_grid<false>(data); }

template <bool Waits>
__device__ void meet_at_mbarrier(int* data) {
  __shared__ unsigned long long barrier;
  __shared__ int slots[64];
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(&barrier));
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(address) : "memory");
  __syncthreads();
  slots[threadIdx.x] = 1;
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address) : "memory");
  for (int passed = !Waits; passed == 0;) {
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"
                 : "=r"(passed)
                 : "r"(address)
                 : "memory");
  }
  data[thread_number()] = slots[63 - threadIdx.x];
}
KERNEL(clean_mbarrier) { meet_at_mbarrier<true>(data); }
KERNEL(racy_mbarrier_without_wait) { meet_at_mbarrier<false>(data); }

// Together the threads take more than the heap holds, so it hands out the same bytes again.
KERNEL(clean_reused_heap) {
  if (threadIdx.x % 32 != 0) return;
  for (int trip = 0; trip < 8; ++trip) {  // Together, twice the heap.
    auto* own = static_cast<int*>(malloc(256 << 10));
    own[flags[0]] = thread_number();
    data[thread_number()] = own[flags[1]];
    free(own);
  }
}

KERNEL(clean_early_return) {
  __shared__ int slots[64];
  if (threadIdx.x >= 40) return;
  for (int trip = 0; trip < flags[0] + 2; ++trip) {
    slots[threadIdx.x] = trip;
    __syncthreads();
  }
  data[thread_number()] = slots[39 - threadIdx.x];
}

KERNEL(clean_two_barriers) {
  if (threadIdx.x < 32) {
    data[thread_number()] = 1;
    __syncthreads();  // The first warp's.
    atomicAdd(flags, 1);
  } else {
    __syncthreads();  // The second warp's.
    data[thread_number()] = 2;
  }
}

KERNEL(racy_block_scope_atomic) { atomicAdd_block(data, 1); }
KERNEL(clean_block_scope_atomic) { atomicAdd_block(data + blockIdx.x, 1); }

KERNEL(racy_read_only_load_of_a_write) {
  data[thread_number()] = 1;
  __syncthreads();
  flags[thread_number()] = __ldg(data + (thread_number() ^ 1));
}
KERNEL(clean_read_only_load_before_the_write) { data[thread_number()] = __ldg(data + thread_number()) + 1; }

enum class Wait { kNone, kForFirstGroup, kAfterBarrier, kBeforeBarrier };
template <Wait How>
__device__ void stage_twice(int* data, int* flags) {
  __shared__ int tiles[2][64];
  for (auto& tile : tiles) {
    __pipeline_memcpy_async(&tile[threadIdx.x], data + thread_number(), sizeof(int));
    __pipeline_commit();
  }
  if (How == Wait::kForFirstGroup) __pipeline_wait_prior(1);
  if (How == Wait::kBeforeBarrier) __pipeline_wait_prior(0);
  __syncthreads();
  if (How == Wait::kAfterBarrier) __pipeline_wait_prior(0);
  flags[thread_number()] = tiles[0][threadIdx.x ^ 32] + tiles[1][threadIdx.x ^ 32];
  __pipeline_wait_prior(0);
}
KERNEL(racy_copy_without_wait) { stage_twice<Wait::kNone>(data, flags); }
KERNEL(racy_copy_in_a_later_group) { stage_twice<Wait::kForFirstGroup>(data, flags); }
KERNEL(racy_copy_without_barrier_after_wait) { stage_twice<Wait::kAfterBarrier>(data, flags); }
KERNEL(clean_copy) { stage_twice<Wait::kBeforeBarrier>(data, flags); }

template <bool Fences>
__device__ void sum_volatile_parts(volatile int* parts, int* flags) {
  if (threadIdx.x != 0) return;
  parts[blockIdx.x] = 1;
  if (Fences) __threadfence();
  if (atomicAdd(flags, 1) != gridDim.x - 1) return;  // The flag.
  for (int block = 0; block < gridDim.x; ++block) flags[1] += parts[block];
}
KERNEL(racy_volatile_parts_without_fence) { sum_volatile_parts<false>(data, flags); }
KERNEL(clean_volatile_parts) { sum_volatile_parts<true>(data, flags); }

// Each block overwrites what the one before it has read, as a compaction in place does.
template <bool Waits>
__device__ void shift_down(int* data, volatile int* flags) {
  const int value = data[thread_number()];
  __syncthreads();
  if (threadIdx.x == 0) {
    while (Waits && blockIdx.x > 0 && flags[blockIdx.x - 1] == 0) {
    }
    flags[blockIdx.x] = 1;
  }
  __syncthreads();
  if (blockIdx.x > 0) data[thread_number() - blockDim.x] = value + 1;
}
KERNEL(clean_overwrite_after_flag) { shift_down<true>(data, flags); }
KERNEL(racy_overwrite_without_waiting) { shift_down<false>(data, flags); }

// The records of so many lanes in one line are merged when their block ends.
KERNEL(racy_scattered_stores) {
  if (blockIdx.x == 0) data[threadIdx.x * 5 % 64] = 1;
  if (thread_number() == 200) flags[0] = data[17];
}

int main() {
  int *data, *flags;
  cudaMalloc(&data, 1024);
  cudaMalloc(&flags, 1024);
  void* arguments[] = {&data, &flags};
  for (const auto kernel : {racy_missing_barrier,
                            racy_refilled_tile,
                            clean_refilled_tile,
                            clean_neighbouring_bytes,
                            clean_fields_of_structs,
                            racy_field_of_the_next_struct,
                            racy_byte_in_a_word,
                            racy_many_readers,
                            racy_lanes_of_one_store,
                            noted_same_value,
                            racy_increment,
                            clean_atomic_increment,
                            racy_reset_before_atomics,
                            racy_pointer_from_memory,
                            clean_syncwarp,
                            racy_syncwarp_across_warps,
                            clean_half_syncwarp,
                            racy_half_syncwarp,
                            racy_shuffle_is_no_barrier,
                            noted_lockstep,
                            clean_named_barrier,
                            clean_last_block,
                            racy_last_block_without_fence,
                            racy_last_block_with_block_fence,
                            clean_lock,
                            racy_lock_without_fences,
                            clean_chain,
                            racy_chain_without_acquire,
                            racy_relaxed_flag,
                            racy_write_after_release,
                            clean_grid_sync,
                            racy_one_grid_sync,
                            clean_mbarrier,
                            racy_mbarrier_without_wait,
                            clean_reused_heap,
                            racy_shared_bins_cleared_late,
                            racy_shared_bins_read_early,
                            clean_shared_bins,
                            racy_shared_atomic_then_load,
                            racy_shared_load_then_atomic,
                            racy_shared_atomic_then_store,
                            racy_shared_store_then_atomic,
                            racy_block_scope_atomic,
                            clean_block_scope_atomic,
                            racy_read_only_load_of_a_write,
                            clean_read_only_load_before_the_write,
                            racy_copy_without_wait,
                            racy_copy_in_a_later_group,
                            racy_copy_without_barrier_after_wait,
                            clean_copy,
                            racy_volatile_parts_without_fence,
                            clean_volatile_parts,
                            clean_overwrite_after_flag,
                            racy_overwrite_without_waiting,
                            racy_scattered_stores,
                            clean_early_return,
                            clean_two_barriers}) {
    cudaMemset(data, 0, 1024);
    cudaMemset(flags, 0, 1024);
    cudaLaunchCooperativeKernel(reinterpret_cast<void*>(kernel), 4, 64, arguments);
  }
  return cudaDeviceSynchronize() != cudaSuccess;
}
