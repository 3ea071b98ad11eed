// The options that say where a command's results go.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cli/options/subcommand.h"
#include "cli/output.h"

namespace warpwhy::cli {

/// For the commands that report on one run.
void add_output_options(Subcommand& command, OutputOptions& options);

/// For the commands that run a program several times, and report on no single run.
void add_study_output_options(Subcommand& command, OutputOptions& options,
                              const std::vector<std::pair<std::string, Format>>& formats);

}  // namespace warpwhy::cli
