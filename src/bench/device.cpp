#include "bench/device.h"

#include "support/error.h"

namespace warpwhy::bench {

void check(cudaError_t result, std::string_view call) {
  if (result == cudaSuccess) return;
  std::string_view advice;
  if (result == cudaErrorInsufficientDriver)
    advice = ". The benchmarks need a driver for CUDA 13: release 580 or later";
  if (result == cudaErrorMemoryAllocation) advice = ". Other programs may be using the GPU's memory";
  fail("{} failed: {}{}", call, cudaGetErrorString(result), advice);
}

void expect_result(bool is_right, std::string_view benchmark) {
  if (!is_right) fail("the result of \"{}\" is wrong, so its time means nothing", benchmark);
}

void launch(Kernel kernel, uint64_t blocks, int threads, Arguments arguments) {
  void* parameter = &arguments;
  check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), dim3(blocks), dim3(threads), &parameter, 0, nullptr),
        "cudaLaunchKernel");
}

void synchronise() { check(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

uint64_t free_device_bytes() {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return free;
}

Buffer::Buffer(uint64_t bytes) : bytes_(bytes) {
  check(cudaMalloc(&data_, bytes), "cudaMalloc");
  clear();
}

void Buffer::clear() const { check(cudaMemset(data_, 0, bytes_), "cudaMemset"); }

WordTable::WordTable(const std::vector<uint32_t>& words) : buffer_(words.size() * sizeof(uint32_t)) {
  buffer_.write(words);
  check(cudaMemcpyToSymbol(constant_table(), words.data(), buffer_.bytes()), "cudaMemcpyToSymbol");
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {buffer_.data(), {32, 0, 0, 0, cudaChannelFormatKindUnsigned}, buffer_.bytes()};
  const cudaTextureDesc plain_reads{};
  check(cudaCreateTextureObject(&texture_, &resource, &plain_reads, nullptr), "cudaCreateTextureObject");
}

}  // namespace warpwhy::bench
