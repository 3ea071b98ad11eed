#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "gpu/gpu.h"

namespace warpwhy::gpu {

/// What one block asks of an SM.
struct BlockNeeds {
  int threads = 0;
  int registers_per_thread = 0;
  int shared_bytes = 0;       ///< Static plus dynamic, without what the driver reserves.
  int carveout_percent = -1;  ///< The preferred share of the SM's shared memory, or -1 for no preference.

  bool operator==(const BlockNeeds&) const = default;
};

enum class Resource : uint8_t { kWarps, kBlocks, kRegisters, kSharedMemory };

struct Occupancy {
  int blocks_per_sm = 0;  ///< Zero if the block cannot run at all.
  int warps_per_sm = 0;
  double fraction = 0;
  std::vector<Resource> limited_by;  ///< Each resource that leaves no room for one more block.
};

/// Computes occupancy as the driver does, for a kernel that has opted in to as much shared memory as it asks for.
Occupancy occupancy(const Gpu& gpu, const BlockNeeds& needs);

/// How many blocks of at least one thread this resource alone leaves room for. Empty if they use none of it.
std::optional<int> blocks_allowed_by(const Gpu& gpu, const BlockNeeds& needs, Resource resource);

/// Returns the name that saved runs use: "warps", "blocks", "registers" or "shared_memory".
std::string_view resource_name(Resource resource);

/// The SMs that clusters of so many blocks can fill.
int sms_for_clusters(const Gpu& gpu, int cluster_blocks);

}  // namespace warpwhy::gpu
