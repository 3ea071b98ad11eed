#pragma once

#include <map>

#include "cudart/cuda_api.h"
#include "gpu/gpu.h"

namespace warpwhy::cudart {

/// A GPU as CUDA describes it, in both of its forms.
struct DeviceDescription {
  cudaDeviceProp properties{};
  std::map<cudaDeviceAttr, int> attributes;  ///< Those that are left out are 0.
};

/// Features are those of the real card, also where the simulator lacks them: a program then stops at the call and
/// is told so, instead of quietly taking another path than it would on that card.
DeviceDescription describe_device(const gpu::Gpu& gpu);

}  // namespace warpwhy::cudart
