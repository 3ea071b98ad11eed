#include "analysis/kernel_filter.h"

#include <regex>

#include "support/error.h"

namespace warpwhy::analysis {

KernelFilter make_kernel_filter(const std::optional<std::string>& pattern) {
  if (!pattern) return [](const std::string&) { return true; };
  try {
    return [filter = std::regex(*pattern)](const std::string& name) { return std::regex_search(name, filter); };
  } catch (const std::regex_error& error) {
    fail("--kernel \"{}\" is not a regular expression: {}", *pattern, error.what());
  }
}

}  // namespace warpwhy::analysis
