#include "workflow/run/target.h"

#include <algorithm>

#include "binary/executable.h"
#include "gpu/catalog.h"
#include "gpu/installed.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "workflow/inputs.h"
#include "workflow/run/cupti.h"
#include "workflow/workspace.h"

namespace warpwhy::workflow {
namespace {

/// Empty if there is none.
std::string_view option_for_the_simulator(const SimulationOptions& options) {
  if (options.checks == record::Checks::kFull) return "--check races";
  if (options.flushes_caches) return "--cache-control all";
  if (options.estimates) return "--estimate";
  return options.block ? "--block" : "";
}

/// The newest major version of CUDA that both the driver and the card can run.
int newest_cuda_for(const gpu::Gpu& installed) {
  constexpr int kOldestForCuda12 = 50, kOldestForCuda13 = 75;
  const std::string& version = installed.features.at("driver_version");
  const int driver = parse_number<int>(split(version, '.').front()).value_or(0);
  if (driver < kOlderCudaMajor) {
    fail("its driver is for CUDA {}, and tracing needs one for CUDA {} or later\nUpdate the driver.", version,
         kOlderCudaMajor);
  }
  if (installed.capability() < kOldestForCuda12) fail("it is older than CUDA {} supports", kOlderCudaMajor);
  return installed.capability() < kOldestForCuda13 ? kOlderCudaMajor : std::min(driver, kCudaMajor);
}

/// The simulator runs a program of CUDA 13 for any card, so it is the way out.
void check_fits_older_cuda(const std::vector<std::string>& files) {
  if (std::ranges::any_of(files, is_source_file)) {
    find_toolkit(kOlderCudaMajor);
  } else if (std::error_code ignored; std::filesystem::is_regular_file(files.at(0), ignored)) {
    const int major = binary::inspect_executable(files[0]).runtime_major;
    if (major > kOlderCudaMajor) fail("{} was built with CUDA {}", files[0], major);
  }
}

Target real_target(const gpu::Gpu& installed, const gpu::Gpu& description, const std::vector<std::string>& files) {
  const int newest = newest_cuda_for(installed);
  if (installed.features.at("compute_mode") == "prohibited") fail("its compute mode prohibits programs");
  tracer_library();
  const Cupti cupti = find_cupti(newest);
  try {
    if (cupti.major < kCudaMajor) check_fits_older_cuda(files);
  } catch (const Error& error) {
    fail("{} only programs of CUDA {}, but {}",
         cupti.major < newest ? "the CUPTI that was found traces" : "it and its driver run", cupti.major, error.what());
  }
  return {.is_real = true, .gpu = description, .cupti = cupti.library, .newest_cuda = cupti.major};
}

Target simulated_target(const gpu::Gpu& gpu) {
  Target target{.gpu = gpu, .workspace = make_workspace()};
  target.gpu_file = target.workspace->path() / "gpu.json";
  write_file(target.gpu_file, gpu::gpu_to_json(gpu));
  return target;
}

}  // namespace

Target choose_target(const RunRequest& request, const Listener& listener) {
  note_inputs({gpu::find_gpu_file(request.gpu, gpu_folder())});
  const gpu::Gpu named = gpu::find_gpu(request.gpu, gpu_folder());
  const bool insists = request.backend == Backend::kGpu;
  const std::string_view option = option_for_the_simulator(request.simulation);
  if (insists && !option.empty()) fail("{} works only on the simulator\nLeave it out, or use --on sim.", option);
  if (request.backend == Backend::kSimulator || !option.empty()) return simulated_target(named);

  static const gpu::InstalledGpus kInstalled = gpu::find_installed_gpus();
  if (kInstalled.gpus.empty()) {
    if (insists) fail("--on gpu needs a GPU, but {}\nUse --on sim, or leave --on out.", kInstalled.why_none);
    return simulated_target(named);
  }
  const gpu::Gpu& installed = kInstalled.gpus.front();
  if (request.names_gpu && !gpu::is_same_card(named, installed)) {
    if (insists)
      fail("--gpu names the {}, but this computer's GPU is the {}\nLeave out --gpu, or use --on sim.", named.name,
           installed.name);
    return simulated_target(named);
  }
  const gpu::Gpu description = request.names_gpu ? named : gpu::best_description(installed, gpu_folder());
  try {
    return real_target(installed, description, request.files);
  } catch (const Error& error) {
    if (insists) fail("cannot run on the {}: {}\n`--on sim` needs none of that.", installed.name, error.what());
    listener.notice(fmt::format("warpwhy: using the simulator to imitate the {}, which cannot be traced: {}",
                                installed.name, error.what()));
    return simulated_target(description);
  }
}

}  // namespace warpwhy::workflow
