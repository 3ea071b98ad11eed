#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "analysis/kernel_code.h"
#include "profile/execution.h"
#include "sim/device_memory.h"
#include "sim/exec/warp.h"

namespace warpwhy::analysis {

/// Gathers bad accesses into one fault for each line and kind.
class FaultLog {
 public:
  FaultLog(const PreparedKernel& kernel, const sim::DeviceMemory& memory, Dim3 block)
      : kernel_(kernel), memory_(memory), block_(block) {}

  void record(const sim::Warp& warp, uint32_t site, const sim::BadAccess& access);
  void add(const FaultLog& other);
  std::vector<profile::Fault> faults() const;

 private:
  struct Entry {
    std::pair<uint64_t, uint32_t> first_thread;  ///< Its block, and its place there.
    profile::Fault fault;
  };
  using Key = std::tuple<uint32_t, profile::FaultKind, sim::Space, sim::AccessKind>;

  const PreparedKernel& kernel_;
  const sim::DeviceMemory& memory_;
  Dim3 block_;
  std::map<Key, Entry> entries_;
};

}  // namespace warpwhy::analysis
