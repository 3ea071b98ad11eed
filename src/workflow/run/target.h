// Where a program's kernels run: on the simulator, or on this computer's GPU.
#pragma once

#include <filesystem>
#include <optional>

#include "gpu/gpu.h"
#include "support/temp_folder.h"
#include "workflow/installation.h"
#include "workflow/run/profile_program.h"

namespace warpwhy::workflow {

struct Target {
  bool is_real = false;
  gpu::Gpu gpu;
  std::filesystem::path gpu_file;       ///< `gpu`, written out for the simulator.
  std::optional<TempFolder> workspace;  ///< Holds that file.
  std::filesystem::path cupti;          ///< For a real GPU.
  int newest_cuda = kCudaMajor;         ///< The major version whose programs can run there.
};

/// `auto` takes the real GPU only if all that tracing needs is there. If not, it says why, and simulates that card.
/// Throws Error, with the way out, for an `--on gpu` that cannot work.
Target choose_target(const RunRequest& request, const Listener& listener);

}  // namespace warpwhy::workflow
