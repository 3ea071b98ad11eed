// How a run stands against an earlier one that --baseline names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpwhy::profile {

/// All the launches of one kernel, before and now. A run that lacks the kernel has none.
struct KernelChange {
  std::string kernel;  ///< Empty for all kernels together.
  uint64_t launches_before = 0, launches = 0;
  double time_before_ns = 0, time_ns = 0;
  bool too_slow = false;
};

struct BaselineCheck {
  std::string file;
  std::optional<double> max_slowdown;  ///< 0.05 for 5%.
  /// The largest rise first, and the total last. Empty where the times cannot be compared.
  std::vector<KernelChange> kernels;
  uint64_t findings_gone = 0;  ///< Errors and warnings.
  std::vector<std::string> remarks;
};

}  // namespace warpwhy::profile
