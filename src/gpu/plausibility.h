#pragma once

#include "gpu/gpu.h"

namespace warpwhy::gpu {

/// Throws Error for a parameter that no GPU could have. The simulator sizes its tables by some, and divides by others.
/// It changes nothing.
void check_plausible(Gpu& gpu);

}  // namespace warpwhy::gpu
