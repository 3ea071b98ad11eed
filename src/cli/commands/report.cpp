#include "cli/commands/report.h"

#include <unistd.h>

#include "cli/gate.h"
#include "profile/saved_run.h"
#include "support/files.h"

namespace warpwhy::cli {

int report_command(const ReportOptions& options) {
  check_outputs(options.output, {options.file});
  const Gate gate(options.output);
  profile::Profile profile = profile::from_json(
      options.file == "-" ? read_all(STDIN_FILENO, "standard input") : read_file(options.file), options.file);
  gate.judge(profile);
  write_outputs(profile, options.output, STDOUT_FILENO);
  return gate.status(profile, 0);
}

}  // namespace warpwhy::cli
