#pragma once

#include <string>
#include <vector>

namespace warpwhy::cli {

/// Parses the words after the program's name, runs the command that they name, and returns the exit status.
int run_command_line(std::vector<std::string> words);

}  // namespace warpwhy::cli
