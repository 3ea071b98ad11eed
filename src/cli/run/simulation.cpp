#include "cli/run/simulation.h"

#include <fmt/core.h>

#include <chrono>
#include <csignal>

#include "cli/exit_status.h"
#include "cli/installation.h"
#include "cli/workspace.h"
#include "profile/journal.h"
#include "support/environment.h"
#include "support/interrupt.h"
#include "support/process.h"
#include "support/text.h"
#include "support/wording.h"

namespace warpwhy::cli {
namespace {

namespace fs = std::filesystem;
using profile::Ending;

constexpr std::chrono::milliseconds kPollInterval(100);
constexpr double kSecondsBeforeProgress = 1;

struct Outcome {
  Ending ending = Ending::kExited;
  int exit_code = 0;
};

void prepend_to_list(Command& command, const char* variable, std::vector<std::string> items) {
  if (const std::optional<std::string> inherited = environment_variable(variable)) items.push_back(*inherited);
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
  prepend_to_list(command, "LD_PRELOAD",
                  {folder / io_hook_library().filename(), folder / stand_in_runtime(kCudaMajor).filename(),
                   folder / stand_in_runtime(kOlderCudaMajor).filename()});
  prepend_to_list(command, "LD_LIBRARY_PATH", {folder, folder / stand_in_driver().parent_path().filename()});
}

/// Every variable is set or removed, so that none leaks in from the user's shell.
void instruct_stand_in(Command& command, const SimulationOptions& options) {
  auto& environment = command.environment;
  environment[profile::kJobsVariable] = std::to_string(options.jobs > 0 ? options.jobs : available_cores());
  environment[profile::kCheckRacesVariable] = options.check_races ? "1" : "0";
  environment[profile::kFlushCachesVariable] = options.flushes_caches ? "1" : "0";
  environment[profile::kKernelFilterVariable] = options.kernel_filter;
  const std::optional<Dim3>& block = options.block;
  environment[profile::kBlockVariable] = block ? fmt::format("{}x{}x{}", block->x, block->y, block->z) : "";
  environment[profile::kStopAfterVariable] =
      options.stop_after ? std::optional(std::to_string(*options.stop_after)) : std::nullopt;
}

std::string describe(const profile::Progress& progress, double seconds) {
  std::string text = fmt::format("{:.0f} s, {} finished", seconds, count_of(progress.launches_finished, "launch"));
  if (!progress.kernel.empty() && progress.blocks > 0) {
    text += fmt::format(", {} of {} of {}", with_commas(progress.blocks_finished), count_of(progress.blocks, "block"),
                        progress.kernel);
  }
  return text;
}

Outcome watch(Process& child, profile::JournalReader& journal, const SimulationOptions& options,
              const Listener& listener) {
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    const std::optional<ExitStatus> status = child.wait_for(kPollInterval);
    // First, because Ctrl-C reaches the child as well, and may already have ended it.
    if (const int signal = pending_interrupt(); signal != 0) {
      child.terminate(signal);
      return {Ending::kInterrupted, signal_status(signal)};
    }
    if (status) return {status->signal != 0 ? Ending::kSignalled : Ending::kExited, status->code};

    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (options.timeout_seconds && seconds >= *options.timeout_seconds) {
      child.terminate(SIGTERM);
      return {Ending::kTimedOut, kTimeoutStatus};
    }
    const profile::Progress progress = journal.poll();
    if (seconds >= kSecondsBeforeProgress) listener.status(describe(progress, seconds));
  }
}

/// Where the stand-in ended the program, its reason counts and not the status with which it did so.
Outcome final_outcome(Ending recorded, Outcome observed) {
  if (recorded == Ending::kFailed) return {recorded, kFailedStatus};
  const bool cut_short = observed.ending == Ending::kInterrupted || observed.ending == Ending::kTimedOut;
  return recorded == Ending::kStopped && !cut_short ? Outcome{recorded, 0} : observed;
}

}  // namespace

profile::Profile simulate(const Program& program, const std::vector<std::string>& arguments, const fs::path& gpu_file,
                          const SimulationOptions& options, const Listener& listener) {
  const TempFolder workspace = make_workspace();
  const fs::path journal_folder = workspace.path() / "journal";
  fs::create_directory(journal_folder);

  Command command{.arguments = arguments, .input = options.input, .output = options.output, .errors = options.errors};
  command.arguments.insert(command.arguments.begin(), program.executable);
  command.environment[profile::kJournalFolderVariable] = journal_folder;
  command.environment[profile::kGpuFileVariable] = gpu_file;
  if (!program.toolkit.empty()) command.environment[profile::kToolkitVariable] = program.toolkit;
  instruct_stand_in(command, options);
  load_stand_in(command, workspace.path());

  profile::JournalReader journal(journal_folder);
  Process child(command);
  const Outcome observed = watch(child, journal, options, listener);
  listener.status("");

  profile::Profile profile = journal.finish();
  const Outcome outcome = final_outcome(profile.ending, observed);
  profile.ending = outcome.ending;
  profile.exit_code = outcome.exit_code;
  return profile;
}

}  // namespace warpwhy::cli
