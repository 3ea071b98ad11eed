// Programs whose point is how they end, or what they do about an error. The argument picks one.
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void store(int* out) { *out = 1; }
__global__ void greet() { printf("device\n"); }
__global__ void spin(volatile int* flag) {
  while (*flag == 0) continue;
}

constexpr size_t kTooMuch = size_t{1} << 50;

struct LaunchesAtExit {
  int* data = nullptr;
  ~LaunchesAtExit() {
    if (data != nullptr) store<<<3, 1>>>(data);
  }
} at_exit;

static int fail_then(const std::string& reaction, int* data) {
  void* more = nullptr;
  const cudaError_t status = cudaMalloc(&more, kTooMuch);
  if (reaction == "return") return 0;
  if (reaction == "assert") assert(status == cudaSuccess);
  if (reaction == "print") std::puts(cudaGetErrorString(status));
  if (reaction == "fetch") cudaGetLastError();
  store<<<1, 1>>>(data);
  return 0;
}

int main(int, char** arguments) {
  const std::string mode = arguments[1];
  int* data = nullptr;
  cudaMalloc(&data, 4);
  cudaMemset(data, 0, 4);
  if (mode == "fail") return fail_then(arguments[2], data);
  if (mode == "refused") store<<<1, 4096>>>(data);
  if (mode == "unsynchronised") {
    for (int i = 0; i < 100; ++i) store<<<1, 1>>>(data);
    at_exit.data = data;
  }
  if (mode == "printf-lost") greet<<<1, 1>>>();
  if (mode == "printf") {
    greet<<<1, 1>>>();
    usleep(200'000);
    std::puts("before");
    cudaDeviceSynchronize();
    std::puts("after");
  }
  if (mode == "deadlock" || mode == "leave-running") {
    store<<<1, 1>>>(data);
    cudaMemset(data, 0, 4);
    spin<<<1, 1>>>(data);
    std::puts("launched");
    if (mode == "deadlock") cudaStreamSynchronize(nullptr);
  }
  if (mode == "fork") {
    store<<<1, 1>>>(data);
    if (fork() == 0) std::exit(cudaMalloc(&data, 4));
    int status = 0;
    wait(&status);
    std::puts(cudaGetErrorName(cudaError_t(WEXITSTATUS(status))));
  }
}
