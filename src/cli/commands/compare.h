#pragma once

#include <array>
#include <string>
#include <vector>

#include "cli/output.h"
#include "cli/run/profile_program.h"

namespace warpwhy::cli {

struct CompareOptions {
  /// What one side has of its own.
  struct Own {
    std::vector<std::string> nvcc_flags, overrides, arguments;
    std::string gpu;
    std::string text;  ///< All that as the user wrote it, to name the side by.
  };

  RunRequest request;  ///< Its `files` are the command's words: one or two of FILE[:KERNEL], or FILE KERNEL KERNEL.
  std::vector<std::string> kernels;  ///< One for both sides, or one each.
  std::array<Own, 2> own;
  bool chose_cache_control = false;
  std::string input;
  OutputOptions output;
};

/// `warpwhy compare`. Returns the exit status.
int compare_command(const CompareOptions& options);

}  // namespace warpwhy::cli
