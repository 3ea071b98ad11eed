// CUDA's declarations. The functions that we define for them are the library's only exports.
#pragma once

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <cstdint>

/// For the symbols that cuda_runtime_api.h does not declare.
#define WARPWHY_EXPORT extern "C" [[gnu::visibility("default")]]

namespace warpwhy::cudart {

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

inline void* pointer_to(uint64_t address) { return reinterpret_cast<void*>(address); }

}  // namespace warpwhy::cudart
