// What the tracer must see, in parts that the arguments name.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
void nvtxRangePushA(const char*) {}
void nvtxRangePop() {}
#endif

__constant__ int stride;
__device__ int visits;

__global__ void spread(float* data) {
  data[(blockIdx.x * blockDim.x + threadIdx.x) * stride] += 1;
  if (blockIdx.x + threadIdx.x == 0) ++visits;
}

__global__ void overrun(float* data) { data[threadIdx.x] = 1; }

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

__global__ void number(int* places, int step) { places[threadIdx.x] += threadIdx.x * step; }

__global__ void gather(const int* places, float* data) { data[places[threadIdx.x]] = 1; }

void set_stride(int value) { cudaMemcpyToSymbol(stride, &value, sizeof value); }

void host_calls() {
  nvtxRangePushA("host calls");
  std::vector<float> host(1 << 20);
  float *data, milliseconds;
  cudaMalloc(&data, host.size() * sizeof(float));
  cudaMemcpy(data, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice);
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  spin<<<2, 64>>>(200'000);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  cudaEventElapsedTime(&milliseconds, start, stop);
  std::printf("%g ms\n", milliseconds);
  spin<<<1, 4096>>>(0);
  cudaMemset(data, 0, 1024);
  cudaFree(data);
  nvtxRangePop();
}

/// Each kind of memory gets one increment, which a replay that wrote to it would double.
void memories() {
  const size_t bytes = 1 << 24;
  float *device, *managed, *pinned, first;
  cudaMalloc(&device, bytes);
  cudaMemset(device, 0, bytes);
  cudaMallocManaged(&managed, 1 << 20);
  cudaMallocHost(&pinned, 1 << 20);
  managed[0] = pinned[0] = 0;
  set_stride(8);
  spread<<<2048, 256>>>(device);
  spread<<<8, 256>>>(managed);
  spread<<<4, 256>>>(pinned);
  cudaMemcpy(&first, device, sizeof first, cudaMemcpyDeviceToHost);
  int count;
  cudaMemcpyFromSymbol(&count, visits, sizeof count);
  std::printf("%g %g %g %d\n", first, managed[0], pinned[0], count);
}

void launch_spread(int blocks, cudaStream_t stream = nullptr) {
  static float* data = nullptr;
  if (data == nullptr) cudaMalloc(&data, size_t{1} << 30);
  spread<<<blocks, 256, 0, stream>>>(data);
}

void graph() {
  cudaStream_t stream;
  cudaGraph_t captured;
  cudaGraphExec_t runnable;
  cudaStreamCreate(&stream);
  launch_spread(8, stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launch_spread(16, stream);
  cudaStreamEndCapture(stream, &captured);
  cudaGraphInstantiate(&runnable, captured);
  cudaGraphLaunch(runnable, stream);
  std::puts(cudaGetErrorName(cudaStreamSynchronize(stream)));
}

/// Each `gather` stores where the nodes before it say, and all places are far outside until the graph's first node.
void graph_of_steps(bool has_host_node) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  int *places, *copied;
  float* data;
  cudaMalloc(&places, 128);
  cudaMalloc(&copied, 128);
  cudaMalloc(&data, 1 << 16);
  for (int* array : {places, copied}) cudaMemset(array, 0x10, 128);
  const auto capture = [&](int step) {
    cudaGraph_t captured;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    if (has_host_node)
      cudaLaunchHostFunc(
          stream, [](void*) {}, nullptr);
    cudaMemsetAsync(places, 0, 128, stream);
    for (int round = 0; round < 2; ++round) {
      number<<<1, 32, 0, stream>>>(places, step);
      cudaMemcpyAsync(copied, places, 128, cudaMemcpyDeviceToDevice, stream);
      gather<<<1, 32, 0, stream>>>(copied, data + 8 * round);
    }
    cudaStreamEndCapture(stream, &captured);
    return captured;
  };
  cudaGraphExec_t runnable;
  const cudaGraph_t first = capture(1);
  cudaGraphInstantiate(&runnable, first);
  cudaGraphDestroy(first);
  for (int launch = 0; launch < 2; ++launch) cudaGraphLaunch(runnable, stream);
  cudaGraphExecUpdateResultInfo result;
  cudaGraphExecUpdate(runnable, capture(4), &result);
  cudaMemcpyAsync(copied, &result, 4, cudaMemcpyHostToDevice, stream);
  cudaGraphLaunch(runnable, stream);
  std::puts(cudaGetErrorName(cudaStreamSynchronize(stream)));
}

/// The pages go to the device and back by faults in each round, and at last by a prefetch.
void page_faults() {
  const int blocks = 1 << 12, count = blocks * 256;
  float* managed;
  cudaMallocManaged(&managed, count * sizeof(float));
  set_stride(1);
  for (int round = 0; round < 4; ++round) {
    for (int at = 0; at < count; ++at) managed[at] = 0;
#if CUDART_VERSION >= 13000
    if (round == 3) cudaMemPrefetchAsync(managed, count * sizeof(float), {cudaMemLocationTypeDevice, 0}, 0);
#endif
    spread<<<blocks, 256>>>(managed);  // It faults.
    cudaDeviceSynchronize();
  }
}

/// To the last GPU, which may be the same.
void peer_copy() {
  int devices;
  void *source, *target;
  cudaGetDeviceCount(&devices);
  cudaMalloc(&source, 1 << 20);
  cudaSetDevice(devices - 1);
  cudaMalloc(&target, 1 << 20);
  cudaMemcpyPeer(target, devices - 1, source, 0, 1 << 20);
  cudaDeviceSynchronize();
}

void time_launches(int count, long long cycles) {
  spin<<<1, 32>>>(cycles);
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int launch = 0; launch < count; ++launch) spin<<<1, 32>>>(cycles);
  cudaDeviceSynchronize();
  std::printf("%.2f us each\n",
              std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / count);
}

int main(int argc, char** argv) {
  for (int at = 1; at < argc; ++at) {
    const std::string part = argv[at];
    if (part == "set-device") cudaSetDevice(0);
    if (part == "host") host_calls();
    if (part == "memories") memories();
    if (part == "graph") graph();
    if (part == "steps" || part == "host-node") graph_of_steps(part == "host-node");
    if (part == "faults") page_faults();
    if (part == "peer") peer_copy();
    if (part == "large") set_stride(1), launch_spread(1 << 20);
    if (part == "overrun") {
      float* small;
      cudaMalloc(&small, 512);
      overrun<<<1, 256>>>(small);
    }
    if (part == "abort") cudaDeviceSynchronize(), std::abort();
    if (part == "launches") time_launches(std::atoi(argv[at + 1]), std::atoll(argv[at + 2]));
  }
}
