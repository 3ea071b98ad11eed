// From a kernel and what the program says of a launch to the operation, for a stream or for a graph's node.
#pragma once

#include <array>
#include <atomic>

#include "device/device.h"
#include "gpu/occupancy.h"

namespace warpwhy::device {

/// A kernel, and what the program has set for it.
struct Function {
  Function(const Device& device, const Kernel& loaded, Handle program_name);

  const Kernel* kernel;
  Handle handle;
  bool recorded;                 ///< Whether --kernel lets its launches into the report.
  int max_threads_by_registers;  ///< In a block.
  std::atomic<int> max_dynamic_shared_bytes;
  std::atomic<int> carveout_percent = -1;
  std::atomic<CacheConfig> cache_config = CacheConfig::kNoPreference;
  std::array<std::atomic<uint32_t>, 3> wanted_cluster{};  ///< Zeros, unless the program has set it.
  std::atomic<bool> allows_large_clusters = false;
};

struct LaunchShape {
  Dim3 grid, block;
  size_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  int carveout_percent = -1;
  std::optional<Dim3> cluster;
  bool starts_early = false;
};

/// What a block of this kernel asks of an SM, with the program's preference between L1 and shared memory.
gpu::BlockNeeds block_needs(Device& device, const Function& function, int threads, int dynamic_shared_bytes);

/// Refuses what the GPU would. The arguments are copied. `host_site` is -1 unless the caller knows it already.
KernelLaunch checked_launch(Device& device, const Function& function, const LaunchShape& shape, void* const* arguments,
                            int host_site = -1);

}  // namespace warpwhy::device
