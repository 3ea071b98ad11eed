#pragma once

#include <cstdint>

namespace warpwhy::sim {

/// The kind of work that an instruction is, for whoever counts or times it.
enum class Work : uint8_t {
  kMove,
  kInteger,
  kIntegerMultiply,
  kIntegerDivide,
  kBitCount,  ///< popc, clz, bfind, brev.
  kFp16,
  kFp32,
  kFp64,
  kFp32Divide,  ///< Correctly rounded division, reciprocal and square root, which are whole routines on the GPU.
  kFp64Divide,
  kSpecialFunction,  ///< The approximate ones: sin, ex2, rsqrt and so on.
  kConvert,
  kConvert64,  ///< To or from a 64-bit type, with floating point on one side.
  kTensor,
  kLoad,
  kStore,
  kAtomic,
  kTexture,
  kWarpCollective,
  kBarrier,
  kFence,
  kBranch,
  kCall,
};

}  // namespace warpwhy::sim
