#include "cli/commands/report.h"

#include <unistd.h>

#include "cli/exit_status.h"
#include "profile/saved_run.h"
#include "support/files.h"

namespace warpwhy::cli {

int report_command(const ReportOptions& options) {
  check_outputs(options.output, {options.file});
  const std::string text = options.file == "-" ? read_all(STDIN_FILENO, "standard input") : read_file(options.file);
  const profile::Profile profile = profile::from_json(text, options.file);
  write_outputs(profile, options.output, STDOUT_FILENO);
  return meets_fail_on(profile.findings, options.output) ? kFindingsStatus : 0;
}

}  // namespace warpwhy::cli
