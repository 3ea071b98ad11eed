// Checks for the runtime's test programs. They pass on a real H100, so they state what CUDA does.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>

inline int failures = 0;

inline void expect_equal(long long actual, long long expected, const char* what, int line) {
  if (actual == expected) return;
  std::printf("line %d: %s is %lld, not %lld\n", line, what, actual, expected);
  ++failures;
}

#define EXPECT_EQ(actual, expected) expect_equal((long long)(actual), (long long)(expected), #actual, __LINE__)
#define EXPECT(condition) EXPECT_EQ(bool(condition), true)
#define OK(call) EXPECT_EQ(call, cudaSuccess)

/// The call returns the error, and leaves it for cudaGetLastError.
#define REFUSED(call, error)              \
  do {                                    \
    EXPECT_EQ(call, error);               \
    EXPECT_EQ(cudaGetLastError(), error); \
  } while (false)

template <class T>
T read_back(const T* device) {
  T value{};
  OK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

inline int finish() {
  std::puts(failures == 0 ? "passed" : "FAILED");
  return failures == 0 ? 0 : 1;
}
