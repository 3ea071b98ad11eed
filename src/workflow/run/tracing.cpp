#include "workflow/run/tracing.h"

#include "binary/executable.h"
#include "record/activity/to_profile.h"
#include "support/error.h"
#include "support/files.h"
#include "support/shared_library.h"
#include "workflow/installation.h"
#include "workflow/run/cupti.h"
#include "workflow/run/watch.h"
#include "workflow/workspace.h"

namespace warpwhy::workflow {
namespace {

/// A program with the shared runtime runs on the simulator wherever that lies, and so it must on a GPU. The folder
/// that is searched last holds only that library, so that it replaces none of the program's others.
void offer_cuda_runtime(Command& command, const Program& program, int newest_cuda,
                        const std::filesystem::path& workspace) {
  const int linked = binary::inspect_executable(program.executable).runtime_major;
  const std::string name = fmt::format("libcudart.so.{}", linked != 0 ? linked : newest_cuda);
  if (SharedLibrary(name.c_str()).is_loaded()) return;
  std::vector<std::filesystem::path> files = find_cuda_libraries(name);
  if (!program.toolkit.empty())
    files.insert(files.begin(), {program.toolkit / "lib64" / name, program.toolkit / "lib" / name});
  for (const std::filesystem::path& file : files) {
    if (std::error_code ignored; !std::filesystem::exists(file, ignored)) continue;
    std::filesystem::create_symlink(file, workspace / name);
    const std::optional<std::string> inherited = command.variable("LD_LIBRARY_PATH");
    command.environment["LD_LIBRARY_PATH"] = (inherited ? *inherited + ":" : "") + workspace.string();
    return;
  }
}

int replays_for_each_kernel(const SimulationOptions& options) {
  constexpr int kUsual = 16, kForNamedKernels = 256;
  return options.replays.value_or(options.kernel_filter ? kForNamedKernels : kUsual);
}

}  // namespace

record::Profile trace_on_gpu(const Program& program, const std::vector<std::string>& arguments, const Target& target,
                             const SimulationOptions& options, const Listener& listener) {
  const TempFolder workspace = make_workspace();
  const std::filesystem::path gpu_file = workspace.path() / "gpu.json";
  write_file(gpu_file, gpu::gpu_to_json(target.gpu));

  record::RunSettings settings = settings_for(options, gpu_file);
  settings.cupti = target.cupti;
  settings.replays_for_each_kernel = replays_for_each_kernel(options);
  // Reading them takes time, which only a warm-up or a gate can spare.
  settings.records_results = options.needs_results || options.repeats.value_or(0) > 0;
  record::write_settings(settings, workspace.path());

  Command command = command_for(program, arguments, options, workspace.path());
  command.environment["CUDA_INJECTION64_PATH"] = command.environment["NVTX_INJECTION64_PATH"] = tracer_library();
  offer_cuda_runtime(command, program, target.newest_cuda, workspace.path());

  Process child(command);
  // No status line: a real program's own progress bars need the terminal.
  const Outcome observed = watch(child, options.timeout_seconds, listener, [] { return std::string(); });
  record::Profile profile = record::activity::to_profile(record::activity::read_traces(workspace.path()));
  set_ending(profile, observed);
  return profile;
}

}  // namespace warpwhy::workflow
