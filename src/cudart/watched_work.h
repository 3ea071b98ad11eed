#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "cudart/operation.h"
#include "sim/checker.h"

namespace warpwhy::cudart {

/// An operation that may write managed or pinned memory, and which bytes it wrote.
class WatchedWork final : public sim::WriteWatcher {
 public:
  /// Null if the operation can write no such memory.
  static std::shared_ptr<WatchedWork> make(const Operation& operation, sim::DeviceMemory& memory);

  const std::string& name() const { return name_; }
  /// The allocations that it may write.
  const std::vector<sim::Allocation>& targets() const { return targets_; }
  /// Once it has finished.
  bool wrote(uint64_t address) const;
  /// Whether a kernel has written the host's memory by a volatile or system-wide atomic access, as it does to be
  /// polled.
  bool has_signalled() const { return has_signalled_; }

  /// False spares a launch the cost of being watched.
  std::atomic<bool> is_wanted = true;

  bool prepare() override;
  void on_write(const sim::AccessSite& site, uint64_t base, const sim::Pattern& pattern) override;

 private:
  struct Free {
    void operator()(bool* bytes) const { std::free(bytes); }
  };

  void add_target(uint64_t address, sim::DeviceMemory& memory);

  std::string name_;
  std::vector<sim::Allocation> targets_;
  std::vector<std::unique_ptr<bool, Free>> written_;  ///< Of a launch: for each byte of each target.
  Rows rows_;                                         ///< Of a copy or a fill.
  Extent extent_;
  const sim::DeviceMemory* memory_ = nullptr;
  std::atomic<bool> has_signalled_ = false;
};

}  // namespace warpwhy::cudart
