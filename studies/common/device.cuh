// Checked CUDA calls, and device memory that frees itself.
#pragma once

#include <vector>

#include "flags.h"

inline void check(cudaError_t status, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (status != cudaSuccess) fail("%s:%d: %s", file, line, cudaGetErrorString(status));
}

template <class T>
__host__ __device__ constexpr T divide_up(T count, long size) {
  return static_cast<T>((count + size - 1) / size);
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int device = 0, value = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t size) : size_(size) { check(cudaMalloc(&data_, std::max(bytes(), sizeof(T)))); }
  explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size()) { upload(values); }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  T* data() const { return data_; }
  size_t bytes() const { return size_ * sizeof(T); }
  void fill_bytes(int byte) { check(cudaMemset(data_, byte, bytes())); }
  /// Fills it with NaNs, or -1s, so that an element that no kernel writes cannot pass a check.
  void poison() { fill_bytes(0xff); }
  void upload(const std::vector<T>& values) {
    if (size_ > 0) check(cudaMemcpy(data_, values.data(), bytes(), cudaMemcpyHostToDevice));
  }
  std::vector<T> download() const {
    std::vector<T> values(size_);
    check(cudaMemcpy(values.data(), data_, bytes(), cudaMemcpyDeviceToHost));
    return values;
  }
  T first() const {
    T value;
    check(cudaMemcpy(&value, data_, sizeof(T), cudaMemcpyDeviceToHost));
    return value;
  }

 private:
  T* data_ = nullptr;
  size_t size_;
};
