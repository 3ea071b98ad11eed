#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpwhy::cli {

struct ExplainOptions {
  std::string rule;                 ///< Empty for a list of all.
  std::filesystem::path json_file;  ///< Empty for none.
};

/// Sorted.
std::vector<std::string> rule_ids();

/// `warpwhy explain`. Returns the exit status.
int explain_command(const ExplainOptions& options);

}  // namespace warpwhy::cli
