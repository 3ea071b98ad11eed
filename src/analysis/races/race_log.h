#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "analysis/kernel_code.h"
#include "analysis/races/origins.h"
#include "profile/execution.h"
#include "sim/device_memory.h"

namespace warpwhy::analysis {

struct RaceSide {
  Origin origin;
  uint32_t block = 0, thread = 0;
};

/// Keeps one race for each pair of lines: the first of the gravest kind.
class RaceLog {
 public:
  RaceLog(const PreparedKernel& kernel, const sim::DeviceMemory& memory, Dim3 grid, Dim3 block)
      : kernel_(kernel), memory_(memory), grid_(grid), block_(block) {}

  /// Whether a race of this kind between the two lines would be kept.
  bool wants(profile::RaceKind kind, uint32_t line, uint32_t other_line) const;
  void add(profile::RaceKind kind, const RaceSide& earlier, const RaceSide& later, sim::Space space, uint64_t address);
  std::vector<profile::Race> races() const;

 private:
  profile::RacingAccess describe(const RaceSide& side) const;
  void name_memory(profile::Race& race, uint64_t address) const;

  const PreparedKernel& kernel_;
  const sim::DeviceMemory& memory_;
  Dim3 grid_, block_;
  std::map<std::pair<uint32_t, uint32_t>, profile::Race> races_;
};

}  // namespace warpwhy::analysis
