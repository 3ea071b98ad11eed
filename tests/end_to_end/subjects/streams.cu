// Prints what events read around an upload and a kernel: in one stream, and then in two.
#include <unistd.h>

#include <cstdio>

__global__ void fill(float* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

int main(int argc, char**) {
  const size_t bytes = 1 << 20;
  char *host, *device;
  float* out;
  cudaMallocHost(&host, bytes);
  cudaMalloc(&device, bytes);
  cudaMalloc(&out, bytes);
  cudaStream_t streams[2];
  cudaEvent_t start, stop;
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  for (cudaStream_t second : streams) {
    cudaEventRecord(start);
    cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, streams[0]);
    if (argc > 1) usleep(50000);  // The simulator is then done before the next call.
    fill<<<1024, 256, 0, second>>>(out);
    cudaEventRecord(stop);
    while (cudaEventQuery(stop) == cudaErrorNotReady) continue;
    float milliseconds;
    cudaEventElapsedTime(&milliseconds, start, stop);
    std::printf("%.0f\n", milliseconds * 1e6);
  }
}
