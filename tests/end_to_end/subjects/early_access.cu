// Hosts that use managed and pinned memory too early, and hosts that only seem to. The argument names one.
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <string>

constexpr int kCount = 4096;

__managed__ int total;

__global__ void fill(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] = 7; }
__global__ void count() { atomicAdd(&total, 1); }
__global__ void raise_flag(int* flag) { *flag = 1; }

int main(int, char** argv) {
  const std::string which = argv[1];
  int *managed, *pinned, *device;
  cudaMallocManaged(&managed, 2 * kCount * sizeof(int));
  cudaMallocHost(&pinned, kCount * sizeof(int));
  cudaMalloc(&device, kCount * sizeof(int));
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  int seen = 0;

  if (which == "late") {
    fill<<<kCount / 256, 256>>>(managed);  // The launch.
    usleep(200'000);
    seen = managed[5];  // late
  } else if (which == "variable") {
    count<<<1, 32>>>();
    seen = total;  // variable
  } else if (which == "wrong_stream") {
    cudaMemcpyAsync(pinned, device, kCount * sizeof(int), cudaMemcpyDeviceToHost, first);
    cudaStreamSynchronize(second);
    seen = pinned[1];  // wrong_stream
  } else if (which == "other_half") {
    fill<<<kCount / 256, 256>>>(managed);
    seen = 7 + managed[kCount];
  } else if (which == "event") {
    cudaEvent_t filled;
    cudaEventCreate(&filled);
    fill<<<kCount / 256, 256, 0, first>>>(managed);
    cudaEventRecord(filled, first);
    cudaStreamWaitEvent(second, filled);
    cudaStreamSynchronize(second);
    seen = managed[5];
  } else if (which == "default_stream") {
    fill<<<kCount / 256, 256, 0, first>>>(managed);
    usleep(200'000);
    cudaMemcpy(&seen, device, sizeof seen, cudaMemcpyDeviceToHost);
    seen = managed[5];
  } else if (which == "query") {
    fill<<<kCount / 256, 256, 0, first>>>(managed);
    while (cudaStreamQuery(first) != cudaSuccess) usleep(100);
    seen = managed[5];
  } else if (which == "callback") {
    static std::atomic<int> result;
    fill<<<kCount / 256, 256, 0, first>>>(managed);
    cudaLaunchHostFunc(
        first, [](void* values) { result = static_cast<int*>(values)[5]; }, managed);
    while (result == 0) usleep(100);
    seen = managed[6];
  } else if (which == "file") {
    fill<<<kCount / 256, 256>>>(managed);
    seen = std::fread(managed + kCount, sizeof(int), kCount, std::fopen("/dev/zero", "rb")) == kCount ? 7 : 0;
  } else if (which == "poll") {
    fill<<<kCount / 256, 256>>>(managed);
    raise_flag<<<1, 1>>>(pinned);
    while (*static_cast<volatile int*>(pinned) == 0) usleep(100);  // poll
    seen = managed[5];
  }
  std::printf("%d\n", seen);
  return cudaDeviceSynchronize() != cudaSuccess;
}
