// Records what the host gets back from the device, for `compare` and `sweep`.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>

#include "cudart/operation.h"

namespace warpwhy::cudart {

/// Safe for several threads.
class ResultLog {
 public:
  explicit ResultLog(sim::DeviceMemory& memory) : memory_(memory) {}

  /// Results are numbered when the host asks for them, which does not depend on which stream runs first.
  uint64_t next_order() { return results_asked_for_++; }

  void on_launch_finished(const analysis::LaunchRequest& request);
  /// `target` holds the rows that a copy to the host has just written.
  void on_copied_back(const Copy& copy, const std::byte* target);

  /// The host reads managed and mapped memory without a call, so it is recorded when the host has waited for a kernel
  /// that was given it. After many such times, only its last contents are: when it is freed, or the program ends.
  void on_host_waited();
  void on_freeing(uint64_t address);
  void on_program_end();

 private:
  struct UsedMemory {
    std::string kernel;  ///< The last that was given a pointer into it.
    int times_recorded = 0;
  };

  void record_last_contents(uint64_t address);
  void record_in_place(uint64_t address);
  void record(std::span<const std::byte> bytes, uint64_t order, int host_site, const std::string& kernel);

  sim::DeviceMemory& memory_;
  std::atomic<uint64_t> results_asked_for_ = 0;

  std::mutex mutex_;  ///< For all below.
  std::string last_kernel_;
  std::map<uint64_t, UsedMemory> used_;  ///< By the allocation's address.
  std::set<uint64_t> unrecorded_;        ///< Those of them that the host can read, and that may have changed.
  std::map<int, size_t> results_at_site_;
};

}  // namespace warpwhy::cudart
