// What `device` and `occupancy` write for scripts.
#pragma once

#include <string>
#include <vector>

#include "gpu/occupancy.h"

namespace warpwhy::gpu {

/// `installed` says that these are the computer's own.
std::string devices_to_json(const std::vector<Gpu>& gpus, bool installed);

std::string occupancy_to_json(const Gpu& gpu, const BlockNeeds& needs);

}  // namespace warpwhy::gpu
