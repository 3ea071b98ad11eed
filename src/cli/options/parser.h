#pragma once

#include <vector>

#include "cli/options/subcommand.h"

namespace warpwhy::cli {

/// Stores what `words` say in the targets of the command that they name, and returns that command; or prints the help
/// or the version that they ask for, and returns null. Throws Error.
const Subcommand* parse_command_line(std::vector<Subcommand>& commands, const Words& words);

}  // namespace warpwhy::cli
