#include "workflow/run/profile_program.h"

#include <functional>

#include "gpu/catalog.h"
#include "record/activity/to_profile.h"
#include "record/kernel_filter.h"
#include "rules/allowances.h"
#include "rules/rules.h"
#include "source/edits/changes.h"
#include "source/saved_text.h"
#include "support/error.h"
#include "support/files.h"
#include "workflow/inputs.h"
#include "workflow/installation.h"
#include "workflow/run/generated_sources.h"
#include "workflow/run/host_lines.h"
#include "workflow/run/program.h"
#include "workflow/run/register_caps.h"
#include "workflow/run/repeats.h"
#include "workflow/run/tracing.h"

namespace warpwhy::workflow {
namespace {

/// The folder of a compiled program is gone after the run, and its name would make equal runs differ.
void forget_build_folder(std::vector<record::HostSite>& sites, const Program& program) {
  if (!program.build_folder) return;
  const std::string executable = std::filesystem::weakly_canonical(program.executable);
  for (record::HostSite& site : sites) {
    for (record::HostFrame& frame : site.frames) {
      if (frame.object == executable) frame.object = program.executable.filename();
    }
  }
}

/// What a script or launcher starts cannot be checked beforehand, and one that missed the simulator leaves no record.
void note_if_simulator_unused(const record::Profile& profile, const Program& program, const Listener& listener) {
  if (program.build_folder || !profile.host_sites.empty() || !profile.launches.empty()) return;
  if (profile.ending != record::Ending::kExited) return;
  listener.notice(
      fmt::format("warpwhy: {} gave the simulator no work. If it starts a CUDA program, that one must be "
                  "built with CUDA {} or {}.",
                  profile.command.front(), kOlderCudaMajor, kCudaMajor));
}

/// The user did not ask for the real GPU, and the card may be the cause: busy, full, or not the program's kind.
void note_if_gpu_fared_badly(const record::Profile& profile, const Listener& listener) {
  if (profile.exit_code == 0 && profile.api_errors.empty() && !profile.calls.empty()) return;
  if (profile.ending != record::Ending::kExited && profile.ending != record::Ending::kSignalled) return;
  listener.notice(
      fmt::format("warpwhy: this ran on the real {}. `--on sim` runs it on the simulator, which checks every access.",
                  profile.gpu.name));
}

/// An argument may name a file that the program reads, alone or as --option=FILE.
void note_program_inputs(const Program& program, const std::vector<std::string>& arguments, const Target& target) {
  std::vector<std::string> files = {program.executable, target.gpu_file};
  for (const std::string& argument : arguments) {
    files.insert(files.end(), {argument, argument.substr(argument.find('=') + 1)});
  }
  note_inputs(files);
}

std::string text_as_compiled(const CompileOptions& options, const std::string& file) {
  const auto edited = options.edited_files.find(real_path(file));
  return edited != options.edited_files.end() ? edited->second : source::read_source_file(file);
}

}  // namespace

void prepare_for_comparing(RunRequest& request) {
  if (request.backend == Backend::kAuto) request.backend = Backend::kSimulator;
  request.simulation.needs_results = true;
  if (!request.simulation.repeats) request.simulation.repeats = kRepeatsForComparing;
}

std::vector<std::string> source_files_of(const RunRequest& request) {
  std::vector<std::string> files = request.files;
  std::erase_if(files, [](const std::string& file) { return !is_source_file(file); });
  return files;
}

record::Profile profile_program(const RunRequest& request, const Listener& listener) {
  if (request.simulation.estimates && !request.simulation.stop_after) {
    fail("--estimate needs --stop-after, because a program cannot go on from partial results");
  }
  const record::KernelFilter is_wanted = record::make_kernel_filter(request.simulation.kernel_filter);
  const Target target = choose_target(request, listener);
  gpu::check_can_run_programs(target.gpu);
  const Program program =
      prepare_program(request.files, request.compile, target.gpu.capability(), listener, target.newest_cuda);
  note_program_inputs(program, request.arguments, target);
  check_claimed_outputs();
  if (!target.is_real) check_can_simulate(program, request.files.front());

  record::Profile profile = target.is_real
                                ? trace_on_gpu(program, request.arguments, target, request.simulation, listener)
                                : simulate(program, request.arguments, target.gpu_file, request.simulation, listener);
  if (target.is_real) {
    repeat_on_gpu(profile, program, request, target, listener);
    record::activity::remark_on_replays(profile);
  }
  profile.gpu = target.gpu;
  profile.command = request.files;
  profile.command.insert(profile.command.end(), request.arguments.begin(), request.arguments.end());
  if (!target.is_real) note_if_simulator_unused(profile, program, listener);
  if (target.is_real && request.backend == Backend::kAuto) note_if_gpu_fared_badly(profile, listener);
  resolve_host_lines(profile.host_sites, listener);
  trace_generated_lines(profile);
  forget_build_folder(profile.host_sites, program);
  const source::ReadSource read = std::bind_front(text_as_compiled, std::cref(request.compile));
  source::read_source_text(profile, read);
  note_source_files(profile);
  profile.findings = rules::find_all(profile, try_register_caps(program, target.gpu.capability()));
  rules::apply_allowances(profile, read);
  source::attach_edits(profile, source_files_of(request), read);
  record::narrow_to_kernels(profile, is_wanted);
  return profile;
}

}  // namespace warpwhy::workflow
