// Launches `first`, and then does what its first argument says.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void first(int* out) { out[threadIdx.x] = threadIdx.x; }
__global__ void repeated(int* out) { out[threadIdx.x] += 1; }
__global__ void count_blocks(int* out) {
  if (threadIdx.x == 0) atomicAdd(out + 32, 1);
}
__global__ void endless(volatile int* out) {
  for (int turn = 0; out[1] == 1; ++turn) out[2] = turn;
}
__global__ void multicast(int* out) { asm volatile("multimem.st.relaxed.gpu.global.b32 [%0], 1;" ::"l"(out)); }

void print_element(const int* out, int index) {
  int value = 0;
  cudaMemcpy(&value, out + index, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("%d\n", value);
}

void print_peak_memory() {
  std::FILE* status = std::fopen("/proc/self/status", "r");
  for (char line[256]; std::fgets(line, sizeof line, status) != nullptr;) {
    if (long kibibytes = 0; std::sscanf(line, "VmHWM: %ld", &kibibytes) == 1) std::printf("%ld\n", kibibytes);
  }
}

void use_the_end_of(size_t bytes, const std::string& how) {
  int* large = nullptr;
  how == "managed" ? cudaMallocManaged(&large, bytes) : cudaMalloc(&large, bytes);
  if (how == "filled") cudaMemset(large, 1, bytes);
  int* end = large + bytes / sizeof(int) - 32;
  first<<<1, 32>>>(end);
  print_element(end, 31);
}

int main(int argc, char** argv) {
  const std::string what = argc > 1 ? argv[1] : "";
  int* out = nullptr;
  cudaMalloc(&out, 64 * sizeof(int));
  cudaMemset(out, 0, 64 * sizeof(int));
  first<<<1, 32>>>(out);
  cudaDeviceSynchronize();

  if (what == "exit") return std::atoi(argv[2]);
  if (what == "abort") std::abort();
  if (what == "touch-device-memory") return out[3];
  if (what == "echo") {
    for (int i = 2; i < argc; ++i) std::printf("[%s]", argv[i]);
    for (int c; (c = std::getchar()) != EOF;) std::putchar(c);
  }
  if (what == "repeat") {
    for (int i = 0; i < std::atoi(argv[2]); ++i) repeated<<<1, 32>>>(out);
    print_element(out, 0);
  }
  if (what == "huge-grid") {
    count_blocks<<<400000, 256>>>(out);
    print_element(out, 32);
    print_peak_memory();
  }
  if (what == "allocate") use_the_end_of(std::stoull(argv[2]), argv[3]);
  if (what == "endless") {
    std::printf("%d\n", getpid());
    std::fflush(stdout);
    endless<<<1, 1>>>(out);
  }
  if (what == "unsupported-instruction") multicast<<<1, 1>>>(out);
  if (what == "unsupported-call") cudaGraphicsUnregisterResource(nullptr);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
