// The CUDA calls that all groups need. Each throws Error where it fails.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "bench/kernels/kernels.h"

namespace warpwhy::bench {

inline constexpr uint64_t kKiB = 1024, kMiB = 1024 * kKiB, kGiB = 1024 * kMiB;

void check(cudaError_t result, std::string_view call);

/// For the check of a kernel's result.
void expect_result(bool is_right, std::string_view benchmark);

void launch(Kernel kernel, uint64_t blocks, int threads, Arguments arguments);
void synchronise();

uint64_t free_device_bytes();

/// Device memory, which starts as zeros.
class Buffer {
 public:
  explicit Buffer(uint64_t bytes);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }

  char* data() const { return static_cast<char*>(data_); }
  uint64_t bytes() const { return bytes_; }
  void clear() const;

  template <class T>
  void write(const std::vector<T>& values) const {
    check(cudaMemcpy(data_, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice), "cudaMemcpy");
  }

  template <class T>
  std::vector<T> read() const {
    std::vector<T> values(bytes_ / sizeof(T));
    check(cudaMemcpy(values.data(), data_, bytes_, cudaMemcpyDeviceToHost), "cudaMemcpy");
    return values;
  }

 private:
  void* data_ = nullptr;
  uint64_t bytes_;
};

/// The same words in global memory, behind a texture, and in constant memory. Only one can exist at a time.
class WordTable {
 public:
  explicit WordTable(const std::vector<uint32_t>& words);
  WordTable(const WordTable&) = delete;
  WordTable& operator=(const WordTable&) = delete;
  ~WordTable() { cudaDestroyTextureObject(texture_); }

  Arguments arguments() const { return {.data = buffer_.data(), .texture = texture_}; }

 private:
  Buffer buffer_;
  cudaTextureObject_t texture_ = 0;
};

}  // namespace warpwhy::bench
