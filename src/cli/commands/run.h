#pragma once

#include "cli/output.h"
#include "cli/run/profile_program.h"

namespace warpwhy::cli {

struct RunOptions {
  RunRequest request;
  OutputOptions output;
};

/// `warpwhy run`. Returns the exit status.
int run_command(const RunOptions& options);

}  // namespace warpwhy::cli
