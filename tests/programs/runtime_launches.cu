// Launches and their limits, function and device queries, streams, events, host threads and sticky errors.
#include <atomic>
#include <cstring>
#include <thread>
#include <vector>

#include "runtime_check.h"

struct Mixed {
  char tag;
  double weight;
};

__global__ void store(int* out, int value) { *out = value; }
__global__ void append_digit(int* out, int digit) { *out = *out * 10 + digit; }
__global__ void count_threads(int* out) { atomicAdd(out, 1); }
__global__ void mix(char small, int* out, Mixed mixed, short last) {
  *out = small + mixed.tag + int(mixed.weight) + last;
}
__global__ void __launch_bounds__(64) bounded(int* out) { *out = 1; }
__global__ void wait_for(volatile int* flag) {
  while (*flag == 0) continue;
}
__global__ void use_shared(int* out) {
  __shared__ int fixed[256];
  extern __shared__ int extra[];
  fixed[threadIdx.x] = extra[threadIdx.x] = 2;
  __syncthreads();
  *out = fixed[blockDim.x - 1] + extra[0];
}

#define LAUNCH_REFUSED(error, ...)           \
  do {                                       \
    __VA_ARGS__;                             \
    EXPECT_EQ(cudaPeekAtLastError(), error); \
    OK(cudaDeviceSynchronize());             \
    EXPECT_EQ(cudaGetLastError(), error);    \
    OK(cudaGetLastError());                  \
  } while (false)

static void ways_to_launch(int* out) {
  mix<<<1, 1>>>(1, out, {20, 300.0}, 4000);
  EXPECT_EQ(read_back(out), 4321);

  OK(cudaMemset(out, 0, 4));
  void* arguments[] = {&out};
  OK(cudaLaunchKernel(count_threads, dim3(2, 3), dim3(4, 1, 5), arguments));
  OK(cudaLaunchCooperativeKernel(count_threads, 2, 40, arguments));
  cudaLaunchAttribute attribute{cudaLaunchAttributeCooperative};
  attribute.val.cooperative = 1;
  cudaLaunchConfig_t config{3, 100, 0, nullptr, &attribute, 1};
  OK(cudaLaunchKernelEx(&config, count_threads, out));
  EXPECT_EQ(read_back(out), 500);

  REFUSED(cudaLaunchCooperativeKernel(count_threads, 100000, 32, arguments), cudaErrorCooperativeLaunchTooLarge);
  REFUSED(cudaLaunchKernel(ways_to_launch, 1, 1, arguments), cudaErrorInvalidResourceHandle);
  REFUSED(cudaLaunchKernel(static_cast<void*>(nullptr), 1, 1, arguments, 0, nullptr), cudaErrorInvalidDeviceFunction);
  REFUSED(cudaLaunchKernel(count_threads, 1, 1, nullptr), cudaErrorInvalidValue);
}

static void launch_limits(int* out) {
  LAUNCH_REFUSED(cudaErrorInvalidValue, store<<<1, dim3(64, 64)>>>(out, 1));
  LAUNCH_REFUSED(cudaErrorInvalidValue, store<<<1, dim3(1, 1, 65)>>>(out, 1));
  LAUNCH_REFUSED(cudaErrorInvalidValue, store<<<dim3(1, 65536), 1>>>(out, 1));
  LAUNCH_REFUSED(cudaErrorInvalidValue, store<<<0, 1>>>(out, 1));
  LAUNCH_REFUSED(cudaErrorInvalidValue, store<<<1, 0>>>(out, 1));
  LAUNCH_REFUSED(cudaErrorInvalidValue, bounded<<<1, 128>>>(out));
  LAUNCH_REFUSED(cudaErrorInvalidValue, use_shared<<<1, 32, 48 << 10>>>(out));

  cudaFuncAttributes attributes{};
  OK(cudaFuncGetAttributes(&attributes, use_shared));
  EXPECT_EQ(attributes.sharedSizeBytes, 1024);
  EXPECT_EQ(attributes.maxDynamicSharedSizeBytes, 47 << 10);
  EXPECT_EQ(attributes.maxThreadsPerBlock, 1024);
  EXPECT_EQ(attributes.preferredShmemCarveout, -1);
  EXPECT_EQ(attributes.binaryVersion, 90);
  EXPECT(attributes.numRegs > 0);
  OK(cudaFuncGetAttributes(&attributes, bounded));
  EXPECT_EQ(attributes.maxThreadsPerBlock, 64);

  constexpr auto kMaxShared = cudaFuncAttributeMaxDynamicSharedMemorySize;
  REFUSED(cudaFuncSetAttribute(use_shared, kMaxShared, 227 << 10), cudaErrorInvalidValue);
  REFUSED(cudaFuncSetAttribute(use_shared, cudaFuncAttributePreferredSharedMemoryCarveout, 101), cudaErrorInvalidValue);
  OK(cudaFuncSetAttribute(use_shared, kMaxShared, 100 << 10));
  use_shared<<<1, 32, 100 << 10>>>(out);
  OK(cudaGetLastError());
  EXPECT_EQ(read_back(out), 4);
}

template <class Kernel>
static int resident_blocks(Kernel kernel, int threads, size_t shared) {
  int blocks = -1;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared));
  return blocks;
}

static void occupancy() {
  EXPECT_EQ(resident_blocks(store, 32, 0), 32);
  EXPECT_EQ(resident_blocks(store, 768, 0), 2);
  EXPECT_EQ(resident_blocks(store, 2048, 0), 0);
  EXPECT_EQ(resident_blocks(store, 32, 64 << 10), 0);
  EXPECT_EQ(resident_blocks(bounded, 128, 0), 16);
  EXPECT_EQ(resident_blocks(use_shared, 32, 64 << 10), 3);
  int grid = 0, block = 0;
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, store));
  EXPECT(grid == 264 && block == 1024);
  REFUSED(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&grid, store, 0, 0), cudaErrorInvalidValue);
  size_t shared = 0;
  OK(cudaOccupancyAvailableDynamicSMemPerBlock(&shared, store, 8, 64));
  EXPECT_EQ(shared, 29184);
  OK(cudaFuncSetCacheConfig(store, cudaFuncCachePreferL1));
  EXPECT_EQ(resident_blocks(store, 32, 0), 8);
}

static void device_queries() {
  int value = 0;
  cudaDeviceProp properties{};
  OK(cudaGetDeviceCount(&value));
  EXPECT_EQ(value, 1);
  OK(cudaGetDeviceProperties(&properties, 0));
  EXPECT(properties.major == 9 && properties.multiProcessorCount == 132 && properties.maxGridSize[1] == 65535);
  OK(cudaDeviceGetAttribute(&value, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  EXPECT_EQ(value, 227 << 10);
  REFUSED(cudaSetDevice(1), cudaErrorInvalidDevice);
  REFUSED(cudaGetDeviceProperties(&properties, -1), cudaErrorInvalidDevice);
  REFUSED(cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0), cudaErrorInvalidValue);
  REFUSED(cudaSetDeviceFlags(0x7000), cudaErrorInvalidValue);

  size_t limit = 0;
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  OK(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  EXPECT_EQ(limit, 4096);
  REFUSED(cudaDeviceGetLimit(&limit, cudaLimit(99)), cudaErrorInvalidValue);
  EXPECT_EQ(std::strcmp(cudaGetErrorName(cudaErrorNotReady), "cudaErrorNotReady"), 0);
  EXPECT_EQ(std::strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"), 0);
  EXPECT_EQ(std::strcmp(cudaGetErrorName(cudaError_t(12345)), "unrecognized error code"), 0);
}

static void stream_order(int* out, int* flag) {
  cudaStream_t blocking, free_running;
  cudaEvent_t event;
  OK(cudaStreamCreate(&blocking));
  OK(cudaStreamCreateWithPriority(&free_running, cudaStreamNonBlocking, -100));
  OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  int priority = 0;
  OK(cudaStreamGetPriority(free_running, &priority));
  EXPECT_EQ(priority, -5);

  // CUDA loads a kernel at its first launch, which may wait for those that run.
  append_digit<<<1, 1>>>(out, 0);
  store<<<1, 1>>>(out, 0);
  OK(cudaDeviceSynchronize());

  // The default stream waits for a blocking stream and the reverse; a non-blocking stream goes ahead of both.
  *flag = 0;
  wait_for<<<1, 1, 0, blocking>>>(flag);
  append_digit<<<1, 1>>>(out, 2);
  append_digit<<<1, 1, 0, cudaStreamPerThread>>>(out, 3);
  OK(cudaEventRecord(event, cudaStreamPerThread));
  append_digit<<<1, 1, 0, free_running>>>(out, 1);
  OK(cudaStreamSynchronize(free_running));
  EXPECT_EQ(cudaStreamQuery(blocking), cudaErrorNotReady);
  EXPECT_EQ(cudaEventQuery(event), cudaErrorNotReady);
  OK(cudaGetLastError());
  OK(cudaStreamWaitEvent(free_running, event));
  append_digit<<<1, 1, 0, free_running>>>(out, 4);
  *static_cast<volatile int*>(flag) = 1;
  while (cudaStreamQuery(free_running) == cudaErrorNotReady) continue;
  EXPECT_EQ(read_back(out), 1234);

  // One kernel releases another.
  *flag = 0;
  wait_for<<<1, 1, 0, blocking>>>(flag);
  store<<<1, 1, 0, free_running>>>(flag, 1);
  OK(cudaStreamDestroy(free_running));
  OK(cudaDeviceSynchronize());

  store<<<1, 1, 0, blocking>>>(flag, 5);
  OK(cudaLaunchHostFunc(
      blocking, [](void* data) { *static_cast<int*>(data) *= 10; }, flag));
  append_digit<<<1, 1, 0, blocking>>>(flag, 1);
  const auto add_status = [](cudaStream_t, cudaError_t status, void* data) { *static_cast<int*>(data) += 1 + status; };
  OK(cudaStreamAddCallback(blocking, add_status, flag, 0));
  OK(cudaStreamSynchronize(blocking));
  EXPECT_EQ(*flag, 502);

  REFUSED(cudaStreamCreateWithFlags(&blocking, 8), cudaErrorInvalidValue);
  REFUSED(cudaStreamDestroy(nullptr), cudaErrorInvalidResourceHandle);
}

static void events(int* out) {
  cudaEvent_t start, stop, untimed;
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&stop));
  OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  float milliseconds = 0;
  OK(cudaEventQuery(start));
  OK(cudaEventSynchronize(start));
  REFUSED(cudaEventElapsedTime(&milliseconds, start, stop), cudaErrorInvalidResourceHandle);
  OK(cudaEventRecord(start));
  store<<<1, 1>>>(out, 1);
  OK(cudaEventRecord(untimed));
  OK(cudaEventRecord(stop));
  OK(cudaEventSynchronize(stop));
  OK(cudaEventElapsedTime(&milliseconds, start, stop));
  EXPECT(milliseconds > 0);
  REFUSED(cudaEventElapsedTime(&milliseconds, start, untimed), cudaErrorInvalidResourceHandle);
  REFUSED(cudaEventRecord(nullptr), cudaErrorInvalidResourceHandle);
  REFUSED(cudaEventCreateWithFlags(&untimed, 0x100), cudaErrorInvalidValue);
  OK(cudaEventDestroy(start));
}

static void host_threads(int* out) {
  OK(cudaMemset(out, 0, 4));
  std::atomic<int> errors = 0;
  EXPECT_EQ(cudaSetDevice(7), cudaErrorInvalidDevice);  // Each thread has its own last error.
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (int round = 0; round < 600; ++round) count_threads<<<1, 2, 0, cudaStreamPerThread>>>(out);
      errors += cudaStreamSynchronize(cudaStreamPerThread) + cudaGetLastError();
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(errors, 0);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  EXPECT_EQ(read_back(out), 4800);
}

static void sticky_error(int* out) {
  store<<<1, 1>>>(nullptr, 1);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  EXPECT_EQ(cudaGetLastError(), cudaErrorIllegalAddress);
  OK(cudaGetLastError());
  EXPECT_EQ(cudaMemset(out, 0, 4), cudaErrorIllegalAddress);
  EXPECT_EQ(cudaMalloc(&out, 4), cudaErrorIllegalAddress);
  int count = 0;
  OK(cudaGetDeviceCount(&count));
}

int main() {
  int *out = nullptr, *flag = nullptr;
  OK(cudaMalloc(&out, 4));
  OK(cudaMallocHost(&flag, 4));
  ways_to_launch(out);
  launch_limits(out);
  occupancy();
  device_queries();
  stream_order(out, flag);
  events(out);
  host_threads(out);
  sticky_error(out);
  return finish();
}
