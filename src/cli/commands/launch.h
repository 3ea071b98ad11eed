#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/output.h"
#include "cli/run/profile_program.h"

namespace warpwhy::cli {

struct LaunchOptions {
  RunRequest request;  ///< Its one file holds the kernel, and its arguments are the kernel's.
  OutputOptions output;
  std::string kernel;
  std::string grid, block;  ///< As typed: "64", "16x16", "16,16".
  int shared_bytes = 0;
  bool cooperative = false;
  uint64_t seed = 1;
  std::vector<std::string> saves;  ///< POSITION=FILE.
};

/// `warpwhy launch`. Returns the exit status.
int launch_command(const LaunchOptions& options);

}  // namespace warpwhy::cli
