// What a warp waits for when there are too few others to hide it.
#include "buffers.cuh"

constexpr int kSms = 132;

// Each trip makes `kLoads` loads at once, whose lanes lie `stride` words apart, and needs them for the next trip.
template <int kLoads>
__global__ void chase_in_shared(int* out, int stride, int steps) {
  __shared__ int words[2048];
  for (int k = threadIdx.x; k < 2048; k += blockDim.x) words[k] = out[k];
  __syncthreads();
  int at = threadIdx.x % 32 * stride;
#pragma unroll 1
  for (int s = 0; s < steps; ++s) {
    int sum = 0;
    for (int k = 0; k < kLoads; ++k) sum += words[at + 2 * k];
    at += sum;
  }
  out[2048 + thread_index()] = at;
}

template <int kLoads>
__global__ void chase_in_l1(const int* in, int* out, int stride, int steps) {
  const int* at = in + threadIdx.x % 32 * stride;
#pragma unroll 1
  for (int s = 0; s < steps; ++s) {
    int sum = 0;
    for (int k = 0; k < kLoads; ++k) sum += at[2 * k];
    at += sum;
  }
  out[2048 + thread_index()] = *at;
}

// The store may change what the next load reads, so they take turns.
__global__ void add_to_rows(const float* in, float* out, int lane_stride, int word_stride, bool clears, int rounds) {
  float* row = out + blockIdx.x * blockDim.x * 64 + threadIdx.x * lane_stride;
  for (int k = 0; k < 64 && clears; ++k) row[k * word_stride] = 0;
  for (int round = 0; round < rounds; ++round) {
    for (int k = 0; k < 64; ++k) row[k * word_stride] += in[k];
  }
}

// ptxas unrolls the inner loop several times, and chooses among those in each trip of the outer one.
__global__ void work_between_stores(float* out, int stride, int work, int steps) {
  float x = threadIdx.x;
  float* row = out + blockIdx.x * 4096 + threadIdx.x % 32 * stride;
#pragma unroll 1
  for (int s = 0; s < steps; ++s) {
    for (int k = 0; k < 4; ++k) row[(s + 8 * k) % 32] = x + k;
    for (int k = 0; k < work; ++k) x = x * x + 1;
  }
}

template <int kLoads>
void run_chases(int* words, int threads) {
  for (const int stride : {1, 2, 8, 32}) chase_in_shared<kLoads><<<kSms, threads>>>(words, stride, 1024);
  for (const int stride : {1, 8, 32, 33, 1000})
    chase_in_l1<kLoads><<<kSms, threads>>>(words + (1 << 20), words, stride, 1024);
}

int main() {
  int* words = zeroed_buffer<int>(4 << 20);
  for (const int threads : {32, 128}) {
    run_chases<1>(words, threads);
    run_chases<2>(words, threads);
    run_chases<8>(words, threads);
  }
  auto* in = reinterpret_cast<float*>(words);
  float* out = zeroed_buffer<float>(4 << 20);
  for (const int threads : {32, 128}) {
    for (const bool clears : {false, true}) {
      add_to_rows<<<kSms, threads>>>(in, out, 1, threads, clears, 16);
      add_to_rows<<<kSms, threads>>>(in, out, 64, 1, clears, 16);
    }
    for (const int stride : {1, 32}) {
      for (const int work : {0, 16, 64}) work_between_stores<<<kSms, threads>>>(out, stride, work, 256);
    }
  }
  return finish();
}
