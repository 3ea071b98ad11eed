// Short blocks in many waves. Their time follows from how long DRAM takes under load, and how soon a block is replaced.
#include "buffers.cuh"

constexpr int kMost = 8 << 20;

// Each of the rounds waits for the one before it. Without stores, the sum only decides whether to make one.
template <class T, int kLoads, int kStores, int kRounds, int kWork>
__global__ void stream(const T* __restrict__ in, T* __restrict__ out) {
  int at = thread_index();
  T sum = 0;
#pragma unroll
  for (int round = 0; round < kRounds; ++round) {
#pragma unroll
    for (int array = 0; array < kLoads; ++array) sum += in[(round * kLoads + array) * kMost + at];
#pragma unroll
    for (int step = 0; step < kWork; ++step) sum = sum * T(0.999) + T(0.5);
    if (round + 1 < kRounds) at += sum == T(-1);
  }
#pragma unroll
  for (int array = 0; array < kStores; ++array) out[array * kMost + at] = sum;
  if (kStores == 0 && sum == T(-1)) *out = sum;
}

// One warp of each block does more than the others.
__global__ void uneven(const float* in, float* out, int steps, bool waits) {
  float sum = in[thread_index()];
  if (waits) __syncthreads();
  for (int step = 0; step < (threadIdx.x < 32 ? steps : 0); ++step) sum = sum * 0.999F + 0.5F;
  out[thread_index()] = sum;
}

__global__ void stencil(const float* __restrict__ in, float* __restrict__ out, int width) {
  const int at = (blockIdx.y * blockDim.y + threadIdx.y + 1) * width + blockIdx.x * blockDim.x + threadIdx.x;
  out[at] = in[at - width] + in[at - 1] + in[at] + in[at + 1] + in[at + width];
}

// All blocks go through the same table, which nothing has read before.
__global__ void read_in_step(const float* table, float* out, int count) {
  float sum = 0;
#pragma unroll 1
  for (int at = threadIdx.x % 32; at < count; at += 32) sum += table[at];
  if (sum == -1) *out = sum;
}

template <class T, int kLoads, int kStores, int kRounds = 1, int kWork = 0>
void run(const void* in, void* out) {
  const auto launch = [&](int threads, int block, int shared_kib) {
    stream<T, kLoads, kStores, kRounds, kWork>
        <<<threads / block, block, shared_kib << 10>>>(static_cast<const T*>(in), static_cast<T*>(out));
  };
  for (const int block : {128, 256, 1024}) launch(kMost, block, 0);
  launch(kMost / 4, 256, 0);
  launch(kMost / 2, 256, 48);
}

int main() {
  const auto* in = zeroed_buffer<float>(8 * kMost);
  auto* out = zeroed_buffer<float>(4 * kMost);
  run<float, 1, 0>(in, out);
  run<float, 2, 0>(in, out);
  run<float, 4, 0>(in, out);
  run<float, 0, 1>(in, out);
  run<float, 1, 1>(in, out);
  run<float, 2, 1>(in, out);
  run<float, 4, 1>(in, out);
  run<float, 1, 2>(in, out);
  run<float, 1, 1, 2>(in, out);
  run<float, 2, 1, 3>(in, out);
  run<float, 1, 1, 1, 30>(in, out);
  run<float, 1, 1, 1, 80>(in, out);
  run<float, 2, 1, 1, 120>(in, out);
  run<float, 1, 0, 1, 80>(in, out);
  run<double, 1, 0>(in, out);
  run<double, 1, 1>(in, out);
  run<double, 2, 1, 2>(in, out);
  run<double, 1, 1, 1, 50>(in, out);
  for (const int block : {128, 256, 1024}) {
    for (const int steps : {100, 400}) uneven<<<kMost / 2 / block, block>>>(in, out, steps, steps > 100);
  }
  for (const dim3 block : {dim3(16, 16), dim3(32, 8), dim3(32, 32), dim3(128, 1), dim3(256, 1)})
    stencil<<<dim3(4096 / block.x, 2048 / block.y), block>>>(in, out, 4096);
  for (const int blocks : {1, 132, 2112}) {
    for (const int block : {32, 256}) read_in_step<<<blocks, block>>>(in, out, 4096);
  }
  return finish();
}
