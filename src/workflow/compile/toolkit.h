// Finding NVIDIA's compiler.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "workflow/installation.h"

namespace warpwhy::workflow {

struct Toolkit {
  std::filesystem::path nvcc;     ///< Absolute, with links followed: nvcc finds its parts from its own path.
  std::string version;            ///< All that `nvcc --version` prints.
  std::vector<int> capabilities;  ///< Those it can compile for, rising: 90 for sm_90.
  int major = kCudaMajor;

  std::filesystem::path root() const { return nvcc.parent_path().parent_path(); }
};

/// The nvcc that $WARPWHY_NVCC names, or else the first of CUDA 13, or failing that of CUDA 12, in $PATH and in the
/// roots of workflow/cuda_folders.h. None is newer than `newest_major`. Throws Error, with the way to get one.
Toolkit find_toolkit(int newest_major = kCudaMajor);

/// The ptxas beside the first nvcc in those places, or empty. Nothing is run to find it.
std::filesystem::path find_ptxas();

/// The capability to compile for: the GPU's own, the nearest below it, or the oldest that nvcc has.
int target_capability(const Toolkit& toolkit, int gpu_capability);

}  // namespace warpwhy::workflow
