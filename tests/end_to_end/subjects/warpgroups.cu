// wgmma with its waits in the right and the wrong places, and tensor cores at full rate.
#include <cstdint>
#include <cuda/ptx>

#define SUMS4(d, i) "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3])
#define SUMS(d) \
  SUMS4(d, 0), SUMS4(d, 4), SUMS4(d, 8), SUMS4(d, 12), SUMS4(d, 16), SUMS4(d, 20), SUMS4(d, 24), SUMS4(d, 28)
#define PRODUCT(form, options, d, tile)                                                                                \
  asm volatile("wgmma.fence.sync.aligned;\nwgmma.mma_async.sync.aligned.m64n64" form                                   \
               " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,"          \
               "%25,%26,%27,%28,%29,%30,%31}, {%32,%32,%32,%32}, %33, 1" options ";\nwgmma.commit_group.sync.aligned;" \
               : SUMS(d)                                                                                               \
               : "r"(ones), "l"(descriptor(tile))                                                                      \
               : "memory")
#define WAIT(d, pending) asm volatile("wgmma.wait_group.sync.aligned " #pending ";" : SUMS(d)::"memory")

constexpr int kWords = 512;

__device__ uint64_t descriptor(const int* tile) {
  return __cvta_generic_to_shared(tile) / 16 | 8 << 16 | uint64_t{16} << 32;
}

__device__ void publish() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
}

enum Mistake { kNone, kWaitsForTooLittle, kMeetsBeforeTheWait, kReadsEarly };

// Two warpgroups share two buffers, and leave one product running while they fill the other buffer.
template <Mistake kMistake>
__global__ void pipeline(int* out, int ones, int steps) {
  __shared__ alignas(128) int tiles[2][kWords];
  int sums[32] = {};
  for (int step = 0; step < steps; ++step) {
    for (int at = threadIdx.x; at < kWords; at += blockDim.x) tiles[step % 2][at] = ones;  // The refill.
    publish();
    PRODUCT("k32.s32.s8.s8", "", sums, tiles[step % 2]);  // The product.
    if (kMistake == kMeetsBeforeTheWait) __syncthreads();
    if (kMistake == kWaitsForTooLittle) {
      WAIT(sums, 2);
    } else {
      WAIT(sums, 1);
    }
    if (kMistake != kMeetsBeforeTheWait) __syncthreads();
  }
  if (kMistake == kReadsEarly) out[threadIdx.x] = sums[1];  // The early read.
  WAIT(sums, 0);
  out[threadIdx.x] = sums[0] + sums[31];
}

template <int kBits>
__global__ void busy(int* out, int ones, int steps) {
  __shared__ alignas(128) int tile[kWords];
  for (int at = threadIdx.x; at < kWords; at += blockDim.x) tile[at] = 0;
  publish();
  int sums[32] = {};
  WAIT(sums, 0);  // Or the zeros are set after the first fence, and ptxas makes each product wait.
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    if (kBits == 32) PRODUCT("k8.f32.tf32.tf32", ", 1, 1", sums, tile);
    if (kBits == 16) PRODUCT("k16.f32.f16.f16", ", 1, 1, 0", sums, tile);
    if (kBits == 8) PRODUCT("k32.f32.e4m3.e4m3", ", 1, 1", sums, tile);
  }
  WAIT(sums, 0);
  out[threadIdx.x] = sums[0];
}

// One warpgroup brings the tiles, and one thread of the other hands each buffer back.
template <bool kReleasesEarly>
__global__ void specialised(const int* tiles, int* out, int ones, int steps) {
  namespace ptx = cuda::ptx;
  __shared__ alignas(128) int tile[kWords];
  __shared__ uint64_t full, empty;
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(&full, 1);
    ptx::mbarrier_init(&empty, 1);
  }
  publish();
  if (threadIdx.x < 128) {
    for (int step = 0; step < steps && threadIdx.x == 0; ++step) {
      while (step > 0 && !ptx::mbarrier_try_wait_parity(&empty, (step - 1) % 2)) continue;
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full, sizeof tile);
      ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, tiles, sizeof tile, &full);  // The bulk refill.
    }
    return;
  }
  int sums[32] = {};
  for (int step = 0; step < steps; ++step) {
    while (!ptx::mbarrier_try_wait_parity(&full, step % 2)) continue;
    PRODUCT("k32.s32.s8.s8", "", sums, tile);  // The consumer.
    if (kReleasesEarly) asm volatile("bar.sync 1, 128;" ::: "memory");
    if (kReleasesEarly && threadIdx.x == 128) ptx::mbarrier_arrive(&empty);
    WAIT(sums, 0);
    if (!kReleasesEarly && threadIdx.x == 128) ptx::mbarrier_arrive(&empty);
  }
  out[threadIdx.x] = sums[0];
}

// The second product adds to sums that the thread has changed.
template <bool kFencesProxy, bool kFencesRegisters>
__global__ void rescale(int* out, int ones) {
  __shared__ alignas(128) int tile[32];
  if (threadIdx.x < 32) tile[threadIdx.x] = ones;  // The operand's write.
  kFencesProxy ? publish() : __syncthreads();
  int d[4] = {};
#pragma unroll 1
  for (int step = 0; step < ones % 4 + 1; ++step) {
    if (kFencesRegisters || step == 0) asm volatile("wgmma.fence.sync.aligned;" : SUMS4(d, 0));
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {%0,%1,%2,%3}, %4, %4, 1;"
                 : SUMS4(d, 0)
                 : "l"(__cvta_generic_to_shared(tile) / 16));
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" : SUMS4(d, 0));
    d[0] *= 3;  // The change.
  }
  out[threadIdx.x] = d[0];
}

int main() {
  constexpr int kOnes = 0x01010101;
  int *out, answer = 0;
  cudaMalloc(&out, 256 * sizeof(int));
  pipeline<kNone><<<1, 256>>>(out, kOnes, 5);
  cudaMemcpy(&answer, out + 255, sizeof(int), cudaMemcpyDeviceToHost);
  pipeline<kWaitsForTooLittle><<<1, 256>>>(out, kOnes, 5);
  pipeline<kMeetsBeforeTheWait><<<1, 256>>>(out, kOnes, 5);
  pipeline<kReadsEarly><<<1, 256>>>(out, kOnes, 5);
  busy<32><<<1, 256>>>(out, 0, 400);
  busy<16><<<1, 256>>>(out, 0, 400);
  busy<8><<<1, 256>>>(out, 0, 400);
  int *tiles, second_answer = 0;
  cudaMalloc(&tiles, kWords * sizeof(int));
  cudaMemset(tiles, 2, kWords * sizeof(int));
  specialised<false><<<1, 256>>>(tiles, out, kOnes, 3);
  cudaMemcpy(&second_answer, out + 255, sizeof(int), cudaMemcpyDeviceToHost);
  specialised<true><<<1, 256>>>(tiles, out, kOnes, 3);
  rescale<true, true><<<1, 128>>>(out, kOnes);
  rescale<false, true><<<1, 128>>>(out, kOnes);
  rescale<true, false><<<1, 128>>>(out, kOnes);
  return cudaDeviceSynchronize() != cudaSuccess || answer != 2 * 5 * 32 || second_answer != 3 * 32 * 2;
}
