#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "analysis/kernel_code.h"
#include "profile/execution.h"
#include "sim/checker.h"
#include "sim/device_memory.h"

namespace warpwhy::analysis {

/// Finds the data races of one launch, in shared and global memory.
class RaceChecker : public sim::Checker {
 public:
  virtual std::vector<profile::Race> races() const = 0;
};

std::unique_ptr<RaceChecker> make_race_checker(const PreparedKernel& kernel, sim::DeviceMemory& memory, Dim3 grid,
                                               Dim3 block, std::span<const std::byte> parameters);

}  // namespace warpwhy::analysis
