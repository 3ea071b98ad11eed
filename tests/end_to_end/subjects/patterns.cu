// For each rule, a kernel that breaks it and one that does not. The argument names the one to launch.
#include <cstdio>
#include <string>

constexpr int kBlocks = 1056, kThreads = 256, kCount = kBlocks * kThreads, kSide = 32;

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void copy(float* out, const float* in, int stride) {
  const int i = thread_index();
  out[i] = in[i * stride % kCount];
}

template <int kPadding>
__global__ void sum_rows(float* out) {
  __shared__ float tile[kSide][kSide + kPadding];
  const int lane = threadIdx.x % kSide;
  for (int row = threadIdx.x / kSide; row < kSide; row += kThreads / kSide) tile[row][lane] = row + lane;
  __syncthreads();
  float sum = 0;
#pragma unroll 1
  for (int column = 0; column < kSide; ++column) {
    sum += tile[lane][column];
  }
  out[thread_index()] = sum;
}

__global__ void two_paths(float* out, int group) {
  float value = threadIdx.x;
  if (threadIdx.x / group % 2 == 0) {
#pragma unroll 1
    for (int step = 0; step < 50; ++step) value = value * 0.5f + step;
  } else {
#pragma unroll 1
    for (int step = 0; step < 60; ++step) value = value * value - step;
  }
  out[thread_index()] = value;
}

__global__ void stage(float* out, const float* in) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = in[thread_index()];
  __syncthreads();
  out[thread_index()] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void fill(float* out) { out[thread_index()] = 1; }

int main(int, char** argv) {
  const std::string what = argv[1];
  float *in = nullptr, *out = nullptr;
  cudaMalloc(&in, kCount * sizeof(float));
  cudaMalloc(&out, kCount * sizeof(float));
  cudaMemset(in, 0, kCount * sizeof(float));
  cudaFuncSetAttribute(stage, cudaFuncAttributeMaxDynamicSharedMemorySize, 200000);

  if (what == "strided") copy<<<kBlocks, kThreads>>>(out, in, 33);
  if (what == "contiguous") copy<<<kBlocks, kThreads>>>(out, in, 1);
  if (what == "unpadded") sum_rows<0><<<kBlocks, kThreads>>>(out);
  if (what == "padded") sum_rows<1><<<kBlocks, kThreads>>>(out);
  if (what == "split-lanes") two_paths<<<kBlocks, kThreads>>>(out, 1);
  if (what == "split-warps") two_paths<<<kBlocks, kThreads>>>(out, 32);
  if (what == "much-shared") stage<<<kBlocks * 4, kThreads / 4, 200000>>>(out, in);
  if (what == "little-shared") stage<<<kBlocks, kThreads, kThreads * sizeof(float)>>>(out, in);
  if (what == "past-the-end") fill<<<kBlocks, kThreads>>>(out + 1);
  if (what == "null") fill<<<kBlocks, kThreads>>>(nullptr);
  if (what == "in-bounds") fill<<<kBlocks, kThreads>>>(out);
  if (what == "odd-address") fill<<<1, kThreads>>>(reinterpret_cast<float*>(reinterpret_cast<char*>(out) + 2));
  if (what == "freed") {
    cudaFree(out);
    fill<<<1, kThreads>>>(out);
  }
  if (what == "ignored-error" || what == "checked-error") {
    sum_rows<1><<<1, 4096>>>(out);
    if (what == "checked-error") std::puts(cudaGetErrorName(cudaGetLastError()));
  }
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
