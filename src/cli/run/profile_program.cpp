#include "cli/run/profile_program.h"

#include "cli/installation.h"
#include "cli/run/host_lines.h"
#include "cli/run/program.h"
#include "gpu/catalog.h"
#include "profile/source_files.h"
#include "rules/rules.h"
#include "support/error.h"

namespace warpwhy::cli {
namespace {

/// The folder of a compiled program is gone after the run, and its name would make equal runs differ.
void forget_build_folder(std::vector<profile::HostSite>& sites, const Program& program) {
  if (!program.build_folder) return;
  const std::string executable = std::filesystem::weakly_canonical(program.executable);
  for (profile::HostSite& site : sites) {
    for (profile::HostFrame& frame : site.frames) {
      if (frame.object == executable) frame.object = program.executable.filename();
    }
  }
}

/// What a script or launcher starts cannot be checked beforehand, and one that missed the simulator leaves no record.
void note_if_simulator_unused(const profile::Profile& profile, const Program& program, const Listener& listener) {
  if (program.build_folder || !profile.host_sites.empty() || !profile.launches.empty()) return;
  if (profile.ending != profile::Ending::kExited) return;
  listener.notice(
      fmt::format("warpwhy: {} gave the simulator no work. If it starts a CUDA program, that one must be "
                  "built with CUDA {} or {} and `-cudart shared`.",
                  profile.command.front(), kOlderCudaMajor, kCudaMajor));
}

}  // namespace

profile::Profile profile_program(const RunRequest& request, const Listener& listener) {
  if (request.backend == Backend::kGpu) {
    fail("--on gpu is not supported: warpwhy runs kernels only on its simulator\nUse --on sim, or leave --on out.");
  }
  const std::filesystem::path gpu_file = gpu::find_gpu_file(request.gpu, gpu_folder());
  const gpu::Gpu gpu = gpu::load_gpu(gpu_file);
  gpu::check_can_run_programs(gpu);
  const Program program = prepare_program(request.files, request.compile, gpu.capability(), listener);
  check_can_simulate(program, request.files.front());

  profile::Profile profile = simulate(program, request.arguments, gpu_file, request.simulation, listener);
  profile.gpu = gpu;
  profile.command = request.files;
  profile.command.insert(profile.command.end(), request.arguments.begin(), request.arguments.end());
  note_if_simulator_unused(profile, program, listener);
  resolve_host_lines(profile.host_sites, listener);
  forget_build_folder(profile.host_sites, program);
  profile::read_source_text(profile);
  profile.findings = rules::find_all(profile);
  return profile;
}

}  // namespace warpwhy::cli
