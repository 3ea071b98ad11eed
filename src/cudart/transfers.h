// Copies and memsets: checked against their allocations, and waited for where CUDA would wait.
#pragma once

#include "cudart/runtime.h"

namespace warpwhy::cudart {

struct TransferOrder {
  cudaStream_t stream = nullptr;
  bool asynchronous = false;
};

inline TransferOrder async_on(cudaStream_t stream) { return {stream, true}; }

void submit_copy(Runtime& runtime, Rows target, Rows source, Extent extent, cudaMemcpyKind kind, TransferOrder order);
void submit_fill(Runtime& runtime, Rows target, Extent extent, int value, TransferOrder order);

/// The live allocation that holds `address`, if any.
std::optional<sim::Allocation> allocation_at(Runtime& runtime, uint64_t address);

}  // namespace warpwhy::cudart
