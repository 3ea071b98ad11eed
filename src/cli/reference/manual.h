#pragma once

#include <string>
#include <vector>

#include "cli/options/subcommand.h"

namespace warpwhy::cli {

/// warpwhy(1), in the macros that `man` reads.
std::string manual_page(const std::vector<Subcommand>& commands);

}  // namespace warpwhy::cli
