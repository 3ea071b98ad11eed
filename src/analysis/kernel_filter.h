#pragma once

#include <functional>
#include <optional>
#include <string>

namespace warpwhy::analysis {

/// Whether the launches of the kernel with this name go into the profile.
using KernelFilter = std::function<bool(const std::string&)>;

/// From the value of --kernel. Throws Error if that is no regular expression.
KernelFilter make_kernel_filter(const std::optional<std::string>& pattern);

}  // namespace warpwhy::analysis
