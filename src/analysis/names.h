// Mangled names, as the source has them.
#pragma once

#include <string>
#include <string_view>

namespace warpwhy::analysis {

/// Without return type and parameters: "transpose<32>".
std::string kernel_name(std::string_view mangled);
/// Without the function or namespace that holds it: "tile".
std::string variable_name(std::string_view mangled);

}  // namespace warpwhy::analysis
