#pragma once

#include <vector>

#include "gpu/occupancy.h"

namespace warpwhy::gpu {

struct OccupancyChange {
  BlockNeeds needs;
  Occupancy result;
};

/// For each of block size, registers and shared memory, the nearest value that alone puts more warps on an SM; the
/// smallest change comes first. Where registers and shared memory both limit, the least cut in both.
std::vector<OccupancyChange> nearest_improvements(const Gpu& gpu, const BlockNeeds& needs);

/// The same needs at each whole number of warps that a block can have.
std::vector<OccupancyChange> by_block_size(const Gpu& gpu, const BlockNeeds& needs);

}  // namespace warpwhy::gpu
