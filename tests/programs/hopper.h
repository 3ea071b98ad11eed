// What the programs about Hopper's copies share.
#pragma once

#include <cuda.h>

#include "recording.h"

inline __device__ uint32_t shared(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

inline __device__ void init(uint64_t* barrier, int arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.mbarrier_init.release.cluster; fence.proxy.async;" ::"r"(
                   shared(barrier)),
               "r"(arrivals)
               : "memory");
}

inline __device__ void expect(uint64_t* barrier, uint32_t bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared(barrier)), "r"(bytes) : "memory");
}

/// Gives up after a while, so that a wrong count of bytes cannot hang a card.
inline __device__ uint32_t passes(uint64_t* barrier) {
  uint32_t passed = 0;
  for (int trip = 0; trip < 1000 && passed == 0; ++trip) {
    asm volatile(
        "{ .reg .pred p; mbarrier.test_wait.parity.acquire.cluster.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"
        : "=r"(passed)
        : "r"(shared(barrier))
        : "memory");
    if (passed == 0) __nanosleep(10'000);
  }
  return passed;
}

/// The arguments of cuTensorMapEncodeTiled. The rows lie side by side, but for padding to 16 bytes.
struct Tensor {
  CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_UINT32;
  uint32_t element_bytes = 4;
  std::vector<cuuint64_t> sizes{32, 32};
  std::vector<cuuint32_t> box{8, 8}, steps{1, 1, 1, 1, 1};
  int swizzle = 0, fill = 0;

  CUresult encode(CUtensorMap& map, void* address) const {
    void* call = nullptr;
    OK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &call, 12000, cudaEnableDefault));
    std::vector<cuuint64_t> strides{(sizes[0] * element_bytes + 15) / 16 * 16};
    for (size_t axis = 1; axis < sizes.size(); ++axis) strides.push_back(strides.back() * sizes[axis]);
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(call)(
        &map, type, sizes.size(), address, sizes.data(), strides.data(), box.data(), steps.data(),
        CU_TENSOR_MAP_INTERLEAVE_NONE, static_cast<CUtensorMapSwizzle>(swizzle), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
        static_cast<CUtensorMapFloatOOBfill>(fill));
  }

  uint32_t tile_bytes() const {
    uint32_t bytes = box[0] * element_bytes;
    for (size_t axis = 1; axis < box.size(); ++axis) bytes *= (box[axis] + steps[axis] - 1) / steps[axis];
    return bytes;
  }
};
