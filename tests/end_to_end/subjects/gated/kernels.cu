constexpr int kBlocks = 512, kThreads = 256;

__global__ void fill(float* values, int stride) { values[(blockIdx.x * blockDim.x + threadIdx.x) * stride] = 1; }

int fill_with_stride(int stride) {
  float* values = nullptr;
  if (cudaMalloc(&values, sizeof(float) * kBlocks * kThreads * stride) != cudaSuccess) return 1;
  fill<<<kBlocks, kThreads>>>(values, stride);
  return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
