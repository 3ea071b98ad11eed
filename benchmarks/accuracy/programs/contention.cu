// Warps that contend: for floats in shared memory, for lines that every block uses, and for the unit that matches.
#include "buffers.cuh"

constexpr int kSms = 132;

// The first `lanes` of each warp add to one of `bins` words: at random, or each to that of its own number.
template <class T>
__global__ void add_to_shared_bins(T* out, unsigned bins, int lanes, bool is_random, int steps) {
  __shared__ T sums[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) sums[i] = 0;
  __syncthreads();
#pragma unroll 1
  for (int s = 0; s < steps; ++s) {
    const unsigned bin = is_random ? scramble(thread_index() * 64 + s) : threadIdx.x;
    if (threadIdx.x % 32 < lanes) atomicAdd(&sums[bin & (bins - 1)], T(1));
  }
  __syncthreads();
  out[thread_index()] = sums[threadIdx.x];
}

// Every block works for a while, and then stores the same `kEach` words for each thread.
template <int kEach>
__global__ void work_and_store_alike(int* out, const int* in, int steps) {
  int x = in[threadIdx.x];
  for (int s = 0; s < steps; ++s) x += __shfl_up_sync(~0U, x, 1);
  __syncthreads();
#pragma unroll
  for (int k = 0; k < kEach; ++k) out[threadIdx.x * kEach + k] = x + k;
}

__global__ void match_values(unsigned* out, unsigned values, int steps) {
  unsigned x = 0;
#pragma unroll 1
  for (int s = 0; s < steps; ++s) x += __match_any_sync(~0U, (x >> 31) * 32 + threadIdx.x % values) & 1;
  out[thread_index()] = x;
}

int main() {
  float* out = zeroed_buffer<float>(1 << 20);
  auto* words = reinterpret_cast<int*>(out);
  for (const int threads : {32, 128, 256, 1024}) {
    const int blocks = kSms * 1024 / std::max(threads, 128);
    add_to_shared_bins<<<blocks, threads>>>(out, 1, 1, false, 64);
    add_to_shared_bins<<<blocks, threads>>>(out, 1, 32, false, 4);
    for (const unsigned bins : {32, 1024}) add_to_shared_bins<<<blocks, threads>>>(out, bins, 32, false, 64);
    for (const unsigned bins : {8, 64, 256, 1024}) add_to_shared_bins<<<blocks, threads>>>(out, bins, 32, true, 32);
  }
  for (const unsigned bins : {32, 256})
    add_to_shared_bins<<<4 * kSms, 256>>>(reinterpret_cast<double*>(out), bins, 32, bins > 32, 32);
  for (const int threads : {64, 256, 1024}) {
    for (const int steps : {0, 16}) {
      const int blocks = (1 << 21) / threads;
      work_and_store_alike<1><<<blocks, threads>>>(words, words + 65536, steps);
      work_and_store_alike<4><<<blocks, threads>>>(words, words + 65536, steps);
      work_and_store_alike<8><<<blocks / 4, threads>>>(words, words + 65536, steps);
    }
  }
  for (const unsigned values : {1, 4, 16, 32})
    match_values<<<4 * kSms, 256>>>(reinterpret_cast<unsigned*>(out), values, 64);
  return finish();
}
