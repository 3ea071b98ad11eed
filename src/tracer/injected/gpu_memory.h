#pragma once

#include <cuda.h>

#include "tracer/mirror.h"

namespace warpwhy::tracer {

/// Reads a context's memory through the driver, in a stream of its own.
class GpuMemory final : public RealMemory {
 public:
  /// The context is the calling thread's.
  explicit GpuMemory(CUcontext context);
  ~GpuMemory() override;
  GpuMemory(const GpuMemory&) = delete;
  GpuMemory& operator=(const GpuMemory&) = delete;

  std::optional<AddressRange> allocation_at(uint64_t address) override;
  void read(AddressRange range, std::byte* into) override;
  std::optional<sim::Texture> texture(uint64_t handle) override;

 private:
  CUcontext context_;
  CUstream stream_ = nullptr;
};

}  // namespace warpwhy::tracer
