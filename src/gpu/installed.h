// The real GPUs of this computer, as NVIDIA's driver describes them. The driver is loaded only when this is asked.
#pragma once

#include <string>
#include <vector>

#include "gpu/gpu.h"

namespace warpwhy::gpu {

struct InstalledGpus {
  std::vector<Gpu> gpus;  ///< In CUDA's order. What the driver does not tell is filled in.
  std::string why_none;   ///< A clause: "there is no NVIDIA driver (libcuda.so.1)".
};

/// Starts the driver, which takes a tenth of a second or more, but creates no context.
InstalledGpus find_installed_gpus();

}  // namespace warpwhy::gpu
