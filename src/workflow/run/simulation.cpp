#include "workflow/run/simulation.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "record/journal.h"
#include "record/spare_record.h"
#include "support/environment.h"
#include "support/file_log.h"
#include "support/host_memory.h"
#include "support/process.h"
#include "support/text.h"
#include "support/wording.h"
#include "workflow/compile/libraries.h"
#include "workflow/compile/toolkit.h"
#include "workflow/exit_status.h"
#include "workflow/installation.h"
#include "workflow/run/generated_sources.h"
#include "workflow/run/watch.h"
#include "workflow/workspace.h"

namespace warpwhy::workflow {
namespace {

namespace fs = std::filesystem;

void prepend_to_list(Command& command, const char* variable, std::vector<std::string> items) {
  if (const std::optional<std::string> rest = command.variable(variable)) items.push_back(*rest);
  command.environment[variable] = join(items, ":");
}

/// Preloading beats a program's own RPATH; the search path serves one that opens the runtime with dlopen.
void load_stand_in(Command& command, const fs::path& workspace) {
  fs::path folder = stand_in_runtime(kCudaMajor).parent_path();
  if (!is_plain_path(folder)) {
    fs::create_directory_symlink(folder, workspace / "lib");
    folder = workspace / "lib";
  }
  // The newer comes first, as the older only passes calls on to it.
  std::vector<std::string> libraries = {folder / libc_hooks_library().filename(),
                                        folder / stand_in_runtime(kCudaMajor).filename(),
                                        folder / stand_in_runtime(kOlderCudaMajor).filename()};
#ifdef WARPWHY_SANITIZER_LIBRARY
  libraries.insert(libraries.begin(), WARPWHY_SANITIZER_LIBRARY);
#endif
  prepend_to_list(command, "LD_PRELOAD", std::move(libraries));
  // AddressSanitizer fears a malloc that is loaded before its own, and we bring none.
  prepend_to_list(command, "ASAN_OPTIONS", {"verify_asan_link_order=0"});
  // The names without a version are links, which a wheel cannot hold.
  const fs::path links = workspace / "links";
  fs::create_directory(links);
  fs::create_symlink(stand_in_runtime(kCudaMajor), links / "libcudart.so");
  fs::create_symlink(stand_in_driver(), links / "libcuda.so");
  prepend_to_list(command, "LD_LIBRARY_PATH", {folder, folder / stand_in_driver().parent_path().filename(), links});
}

/// Any program may start a Python, or compile kernels while it runs.
void prepare_for_compilers(Command& command, const fs::path& workspace) {
  const fs::path python = workspace / "python", kept = prune_generated_folder();
  fs::create_directory(python);
  fs::create_symlink(python_start_up_file(), python / python_start_up_file().filename());
  prepend_to_list(command, "PYTHONPATH", {python});
  command.environment[record::kGeneratedVariable] = kept.empty() ? workspace / "generated" : kept;
  // It is about the real cards, and PyTorch would hide the simulated one because of it.
  command.environment["CUDA_VISIBLE_DEVICES"] = std::nullopt;
}

/// The stand-in runtime has all of cuBLAS's functions, so empty libraries will do, and cuBLAS need not be installed.
/// But NVIDIA's other libraries use private functions of the real ones.
void replace_cublas(Command& command, const fs::path& executable, const fs::path& workspace) {
  std::vector<std::string> needed = cuda_libraries_of(executable);
  std::erase_if(needed, [](const std::string& name) { return name.starts_with("libcurand."); });
  const auto has_stand_in = [](const std::string& name) { return fs::exists(stand_in_cublas_folder() / name); };
  if (needed.empty() || !std::ranges::all_of(needed, has_stand_in)) return;
  fs::create_directory_symlink(stand_in_cublas_folder(), workspace / "cublas");
  prepend_to_list(command, "LD_LIBRARY_PATH", {workspace / "cublas"});
}

/// Its temporary files need no copies, and so they are made in that folder too.
void divert_writes(Command& command, const fs::path& scratch) {
  const fs::path library = scratch / file_hook_library().filename();  // LD_PRELOAD cannot hold every path.
  fs::create_symlink(file_hook_library(), library);
  fs::create_directory(scratch / "tmp");
  prepend_to_list(command, "LD_PRELOAD", {library});
  command.environment[kScratchVariable] = fs::canonical(scratch);
  command.environment["TMPDIR"] = scratch / "tmp";
}

void name_unfinished_launch(record::Profile& profile, const record::Progress& progress) {
  if (profile.ending != record::Ending::kTimedOut && profile.ending != record::Ending::kInterrupted) return;
  if (progress.blocks_finished < progress.blocks) {
    profile.failure = fmt::format("{} was running, and had finished {} of its {}.", progress.kernel,
                                  with_commas(progress.blocks_finished), count_of(progress.blocks, "block"));
  } else if (!profile.launches.empty()) {
    profile.failure = fmt::format("No kernel had been running for long. The last to finish was {}.",
                                  profile.kernels[profile.launches.back().kernel].name);
  }
}

void remark_on_estimates(record::Profile& profile) {
  for (const record::Launch& launch : profile.launches) {
    if (launch.sampled_blocks == 0) continue;
    const std::string text =
        fmt::format("this is an estimate. Its counts were scaled up from {} of {}, and only those were checked.",
                    with_commas(launch.sampled_blocks), count_of(launch.grid.count(), "block"));
    profile.remarks.insert(profile.remarks.begin(), {profile.kernels[launch.kernel].name, text});
  }
}

/// A script passes the signal that ended its program on as its own status.
void blame_memory_if_killed(record::Profile& profile) {
  if (profile.exit_code != signal_status(SIGKILL)) return;
  profile.failure =
      "Linux killed a process during this run, because memory ran out. What a program uses of the simulated GPU's\n"
      "memory is this computer's, so run it with a smaller input.";
}

}  // namespace

record::RunSettings settings_for(const SimulationOptions& options, const fs::path& gpu_file) {
  const bool checks_all = options.is_gated && options.checks == record::Checks::kDefault;
  return {.jobs = options.jobs > 0 ? options.jobs : available_cores(),
          .checks = checks_all ? record::Checks::kFull : options.checks,
          .flushes_caches = options.flushes_caches,
          .estimates = options.estimates,
          .stop_after = options.stop_after.value_or(0),
          .block = options.block,
          .kernel_pattern = options.kernel_filter,
          .gpu_file = gpu_file};
}

Command command_for(const Program& program, const std::vector<std::string>& arguments, const SimulationOptions& options,
                    const fs::path& run_folder) {
  Command command{.arguments = arguments, .input = options.input, .output = options.output, .errors = options.errors};
  command.arguments.insert(command.arguments.begin(), program.executable);
  if (!program.interpreter.empty()) command.arguments.insert(command.arguments.begin(), program.interpreter);
  if (!program.library_folders.empty()) prepend_to_list(command, "LD_LIBRARY_PATH", program.library_folders);
  command.environment[record::kRunFolderVariable] = run_folder;
  if (options.spares_files) divert_writes(command, run_folder);
  return command;
}

record::Profile simulate(const Program& program, const std::vector<std::string>& arguments, const fs::path& gpu_file,
                         const SimulationOptions& options, const Listener& listener) {
  const TempFolder workspace = make_workspace();
  const fs::path journal_folder = workspace.path() / "journal";
  fs::create_directory(journal_folder);
  record::reserve_spare_record(journal_folder);
  record::RunSettings settings = settings_for(options, gpu_file);
  settings.repeatable = options.needs_results;
  settings.ptxas = program.toolkit.empty() ? find_ptxas() : program.toolkit / "bin/ptxas";
  record::write_settings(settings, journal_folder);

  Command command = command_for(program, arguments, options, journal_folder);
  load_stand_in(command, workspace.path());
  prepare_for_compilers(command, workspace.path());
  replace_cublas(command, program.executable, workspace.path());

  record::JournalReader journal(journal_folder);
  const uint64_t kills_before = out_of_memory_kills();
  Process child(command);
  const Outcome observed =
      watch(child, options.timeout_seconds, listener, [&journal] { return describe_progress(journal.poll()); });
  listener.status("");

  const record::Progress last_progress = journal.poll();
  record::Profile profile = journal.finish();
  record::apply_spare_record(journal_folder, profile);
  set_ending(profile, observed);
  name_unfinished_launch(profile, last_progress);
  remark_on_estimates(profile);
  if (out_of_memory_kills() > kills_before) blame_memory_if_killed(profile);
  return profile;
}

}  // namespace warpwhy::workflow
