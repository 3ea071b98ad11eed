#include "report/terminal.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "profile/summary.h"
#include "report/sections.h"
#include "report/times.h"
#include "support/text.h"
#include "support/wording.h"

namespace warpwhy::report {
namespace {

using profile::Ending;
using profile::Profile;
using profile::Severity;

void write_heading(Page& page, const Profile& profile) {
  const bool simulated = profile.backend == "sim";
  const std::string where = fmt::format("{}{}", simulated ? "a simulated " : "", profile.gpu.name);
  page.add("warpwhy:", Style::kBold).add(" ");
  if (profile.launches.empty()) {
    page.add_wrapped(fmt::format(
        "no launch was recorded on {}.{}", where,
        simulated && !profile.calls.empty() ? " The program's host timers measure the simulator, not a GPU." : ""));
    return;
  }
  page.add_wrapped(fmt::format(
      "{} of {} on {}.{}{}", count_of(profile.launches.size(), "launch"), count_of(profile.kernels.size(), "kernel"),
      where,
      simulated
          ? " Work was counted on the simulator, and times, rates and hits are predicted. CUDA events read those "
            "times; the program's "
            "host timers measure the simulator instead."
          : " Times were measured. Work was counted, and its cost predicted, by replaying launches on the simulator.",
      trust_text(profile)));
}

void write_line_information_advice(Page& page, const Profile& profile) {
  const auto has_lines = [](const profile::Execution& execution) {
    return std::any_of(execution.lines.begin(), execution.lines.end(),
                       [](const profile::LineCounters& line) { return !line.source.file.empty(); });
  };
  const auto lacks_line = [](const profile::Finding& finding) { return finding.source.file.empty(); };
  std::string advice;
  if (!profile.executions.empty() && std::none_of(profile.executions.begin(), profile.executions.end(), has_lines)) {
    advice =
        "No kernel has a line in your files. Unless they are all a library's, compile with `nvcc -g -lineinfo` to see "
        "what each line costs, or give warpwhy the source files.";
  } else if (std::any_of(profile.findings.begin(), profile.findings.end(), lacks_line)) {
    advice = "Some findings have no line. Compile with `nvcc -g -lineinfo`, and do not strip the program.";
  } else {
    return;
  }
  page.end_line();
  page.add("help:", Style::kNote).add(" ").add_wrapped(advice);
}

std::string findings_tally(const Profile& profile) {
  std::vector<std::string> counts;
  const auto tally = [&](Severity severity, std::string_view noun) {
    const auto count =
        std::count_if(profile.findings.begin(), profile.findings.end(),
                      [severity](const profile::Finding& finding) { return finding.severity == severity; });
    if (count > 0) counts.push_back(count_of(count, noun));
  };
  tally(Severity::kError, "error");
  tally(Severity::kWarning, "warning");
  tally(Severity::kNote, "note");
  return counts.empty() ? "No findings." : join(counts, ", ") + ".";
}

std::string signal_text(int exit_code) {
  constexpr int kSignalBase = 128;
  if (exit_code <= kSignalBase || exit_code >= kSignalBase + NSIG) return "a signal";
  const int signal = exit_code - kSignalBase;
  const char* name = ::strsignal(signal);  // NOLINT(concurrency-mt-unsafe): reports are written by one thread.
  return fmt::format("signal {} ({})", signal, name);
}

std::string ending_text(const Profile& profile) {
  const std::string_view partial = profile.launches.empty() ? "." : "; the launches that had finished are shown.";
  switch (profile.ending) {
    case Ending::kExited: break;
    case Ending::kSignalled:
      return fmt::format("The program was ended by {}{}", signal_text(profile.exit_code), partial);
    case Ending::kInterrupted: return fmt::format("The run was interrupted{}", partial);
    case Ending::kTimedOut: return fmt::format("The run reached its --timeout{}", partial);
    case Ending::kStopped: return fmt::format("The run was ended by --stop-after{}", partial);
    case Ending::kFailed: return fmt::format("warpwhy could not finish the run{}", partial);
  }
  return fmt::format("The program exited with status {}.", profile.exit_code);
}

/// The failure comes last, where the eye falls. Its lines are kept as they are, for they may list places.
void write_ending(Page& page, const Profile& profile) {
  if (!profile.launches.empty() || !profile.findings.empty()) page.end_line();
  const bool nothing_examined = profile.launches.empty() && profile.findings.empty();
  page.add_wrapped((nothing_examined ? "" : findings_tally(profile) + " ") + ending_text(profile), Style::kBold);
  if (profile.failure.empty()) return;
  if (profile.ending == Ending::kFailed) page.add("error:", Style::kError).add(" ");
  for (const std::string_view line : split_lines(profile.failure)) page.add(line).end_line();
  const profile::SourceLine call = profile::host_line(profile, profile.failure_site);
  if (!call.file.empty()) page.add("The host's call is at " + page.place(call) + ".").end_line();
}

}  // namespace

std::string terminal_report(const Profile& profile, const TerminalOptions& options) {
  Page page(options);
  write_heading(page, profile);
  write_kernels(page, profile);
  write_remarks(page, profile);
  write_run_time(page, profile);
  write_findings(page, profile);
  write_line_information_advice(page, profile);
  write_ending(page, profile);
  return page.take();
}

}  // namespace warpwhy::report
