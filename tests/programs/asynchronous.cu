// Asynchronous copies, mbarriers, the heap, alloca and 128-bit atomics. Each result is known beforehand.
#include <numeric>

#include "recording.h"

constexpr int kThreads = 96;

__device__ uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

__device__ void wait_for_parity(uint32_t barrier, uint32_t parity) {
  asm volatile(
      "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

/// Each thread copies 12 words in pieces of every size, of which some are filled up with zeros.
__global__ void copy_pieces(const uint32_t* in, uint32_t* out) {
  __shared__ alignas(16) uint32_t tile[12 * kThreads];
  const uint32_t to = shared_address(tile + 12 * threadIdx.x);
  const size_t from = __cvta_generic_to_global(in + 12 * threadIdx.x);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from));
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %2, 1; cp.async.ca.shared.global [%0+4], [%1+4], 4, p; }" ::"r"(to),
               "l"(from), "r"(threadIdx.x % 2));
  asm volatile("cp.async.ca.shared.global.L2::128B [%0+8], [%1+8], 8; cp.async.commit_group;" ::"r"(to), "l"(from));
  asm volatile("cp.async.cg.shared.global [%0+16], [%1+16], 16;" ::"r"(to), "l"(from));
  asm volatile("cp.async.cg.shared.global [%0+32], [%1+32], 16, %2;" ::"r"(to), "l"(from), "r"(threadIdx.x % 4 * 4));
  asm volatile("cp.async.wait_group 1; cp.async.wait_all;" ::: "memory");
  for (int word = 0; word < 12; ++word) out[12 * threadIdx.x + word] = tile[12 * threadIdx.x + word];
}

/// In each round the last warp brings a row, by one kind of copy or the other, and all read it backwards.
__global__ void pass_rows(const uint32_t* in, uint32_t* out, int rounds) {
  __shared__ alignas(16) uint32_t row[kThreads];
  __shared__ uint64_t barriers[2];
  const uint32_t full = shared_address(barriers), empty = full + 8;
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 32; mbarrier.init.shared.b64 [%1], %2; fence.proxy.async;" ::"r"(full),
                 "r"(empty), "n"(kThreads));
  }
  __syncthreads();
  uint32_t sum = 0;
  for (int round = 0; round < rounds; ++round, in += kThreads) {
    if (threadIdx.x >= 64 && round % 2 == 0) {
      for (unsigned at = threadIdx.x - 64; at < kThreads; at += 32) {
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(row + at)), "l"(in + at));
      }
      asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(full));
    } else if (threadIdx.x == 64) {
      asm volatile(
          "mbarrier.arrive.shared.b64 _, [%0], 31; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;"
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];" ::"r"(full),
          "r"(shared_address(row)), "l"(in), "n"(4 * kThreads));
    }
    wait_for_parity(full, round % 2);
    sum += row[kThreads - 1 - threadIdx.x];
    asm volatile(
        "{ .reg .pred p; .reg .b64 t; mbarrier.arrive.b64 t, [%0];"
        "again: mbarrier.test_wait.b64 p, [%0], t; @!p bra again; }" ::"l"(barriers + 1)
        : "memory");
  }
  row[threadIdx.x] = sum;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;"
      "cp.async.bulk.wait_group 0;" ::"l"(out),
      "r"(shared_address(row)), "n"(4 * kThreads)
      : "memory");
}

__global__ void count_arrivals(uint32_t* out) {
  __shared__ uint64_t barrier;
  asm volatile(
      "{ .reg .b64 t; .reg .pred p; mbarrier.init.shared.b64 [%4], 5;"
      "mbarrier.arrive_drop.noComplete.shared.b64 t, [%4], 2; mbarrier.pending_count.b64 %0, t;"
      "mbarrier.expect_tx.shared.b64 [%4], 16; mbarrier.arrive.shared.b64 t, [%4], 3;"
      "mbarrier.test_wait.shared.b64 p, [%4], t; selp.u32 %1, 1, 0, p; mbarrier.complete_tx.shared.b64 [%4], 16;"
      "mbarrier.test_wait.shared.b64 p, [%4], t; selp.u32 %2, 1, 0, p;"
      "mbarrier.arrive.noComplete.shared.b64 t, [%4], 1; mbarrier.pending_count.b64 %3, t;"
      "mbarrier.inval.shared.b64 [%4]; }"
      : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
      : "r"(shared_address(&barrier)));
}

__device__ uint32_t* blocks[kThreads];

__global__ void fill_heap(uint32_t* out) {
  const unsigned count = threadIdx.x + 1;
  uint32_t* block = blocks[threadIdx.x] = new uint32_t[count];
  for (unsigned at = 0; at < count; ++at) block[at] = at;
  out[threadIdx.x] = reinterpret_cast<size_t>(block) % 16;
  if (threadIdx.x == 0) blocks[0][0] = malloc(size_t{1} << 30) == nullptr ? 0 : 99;
}

__global__ void empty_heap(uint32_t* out) {
  for (unsigned at = 0; at <= threadIdx.x; ++at) out[threadIdx.x] += blocks[threadIdx.x][at];
  delete[] blocks[threadIdx.x];
  // Together these are more than the heap, so it must use freed memory again.
  for (int round = 0; round < 40 && threadIdx.x == 0; ++round) {
    void* large = blocks[0] = static_cast<uint32_t*>(malloc(1 << 20));
    if (large == nullptr) ++out[0];
    free(large);
  }
}

__device__ __noinline__ uint32_t sum_on_stack(unsigned count) {
  auto* values = static_cast<volatile uint32_t*>(alloca(4 * count));
  for (unsigned at = 0; at < count; ++at) values[at] = at;
  uint32_t sum = count > 4 ? sum_on_stack(4) - 6 : 0;
  for (unsigned at = 0; at < count; ++at) sum += values[at];
  return sum;
}

__global__ void use_stack(uint32_t* out) { out[threadIdx.x] = sum_on_stack(threadIdx.x + 1); }

struct alignas(16) Pair {
  unsigned long long count, sum;
};

__global__ void swap_pairs(Pair* pairs) {
  Pair seen{}, expected{};
  do {
    expected = seen;
    seen = atomicCAS(pairs, expected, Pair{expected.count + 1, expected.sum + threadIdx.x});
  } while (seen.count != expected.count);
  if (threadIdx.x + blockIdx.x == 0) pairs[2] = atomicExch(pairs + 1, Pair{7, 8});
}

template <class Expected>
void expect_words(const uint32_t* device, int count, Expected expected) {
  const Words words = words_at(device, count);
  for (int at = 0; at < count; ++at) EXPECT_EQ(words[at], expected(at));
}

int main() {
  Words numbers(12 * kThreads);
  std::iota(numbers.begin(), numbers.end(), 0);
  uint32_t* out = to_device(numbers);
  numbers.pop_back();  // The last piece ends with the allocation.
  const uint32_t* in = to_device(numbers);
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));

  swap_pairs<<<4, kThreads>>>(reinterpret_cast<Pair*>(out));
  const Words swapped{4 * kThreads, 1, 2 + 2 * kThreads * (kThreads - 1), 3, 7, 0, 8, 0, 4, 5, 6, 7};
  expect_words(out, 12, [&](int at) { return swapped[at]; });

  copy_pieces<<<1, kThreads>>>(in, out);
  expect_words(out, 12 * kThreads, [](int at) {
    const int thread = at / 12, word = at % 12;
    return (word == 1 && thread % 2 == 1) || word >= 8 + thread % 4 ? 0 : at;
  });
  pass_rows<<<1, kThreads>>>(in, out, 5);
  expect_words(out, kThreads, [](int at) { return 5 * (kThreads - 1 - at) + 10 * kThreads; });
  count_arrivals<<<1, 1>>>(out);
  expect_words(out, 4, [](int at) { return Words{5, 0, 1, 3}[at]; });

  const auto triangle = [](int at) { return at * (at + 1) / 2; };
  fill_heap<<<1, kThreads>>>(out);
  empty_heap<<<1, kThreads>>>(out);
  expect_words(out, kThreads, triangle);
  REFUSED(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20), cudaErrorInvalidValue);
  use_stack<<<1, kThreads>>>(out);
  expect_words(out, kThreads, triangle);
  return finish();
}
