// The checks of a simulated device, and of each of its launches.
//
// Some are observers, which listen while the launch runs: for bad accesses, barriers, masks and traps (faults/), for
// races (races/) and for undefined values (definedness/). Others run one block afterwards, on a copy of memory
// (probes/). All find only what happens on the paths that this run takes.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "observe/definedness/global_definedness.h"
#include "observe/kernel_code.h"
#include "observe/races/race_checker.h"
#include "record/execution.h"
#include "sim/launch.h"

namespace warpwhy::observe {

/// What the checks keep from launch to launch.
class DeviceChecks {
 public:
  DeviceChecks(record::Checks level, sim::DeviceMemory& memory);

  /// Null with Checks::kNone.
  GlobalDefinedness* definedness() { return definedness_ ? &*definedness_ : nullptr; }

 private:
  friend class LaunchChecks;

  /// Of the launches with one kernel, shape and arguments.
  struct History {
    uint64_t clean_in_a_row = 0;
    uint64_t thread_instructions = 0;
  };

  /// Of those with one kernel and shape.
  struct ShapeHistory {
    int probes = 0;
    uint64_t thread_instructions = 0;  ///< Of the last.
  };

  record::Checks level_;
  sim::DeviceMemory& memory_;
  std::optional<GlobalDefinedness> definedness_;
  std::map<std::string, History> histories_;
  std::map<std::string, ShapeHistory> shapes_;
};

class LaunchChecks {
 public:
  /// `order` is the launch's place in the host's.
  LaunchChecks(DeviceChecks& device, const KernelCode& kernel, sim::LaunchConfig config, int order,
               sim::ThreadPool& threads);
  ~LaunchChecks();

  /// For one more host thread. One thread at a time calls it.
  void add_observers(std::vector<sim::Observer*>& observers);
  bool checks_races() const { return checks_races_; }
  /// Adds what the observers have found to `execution`, which must have its counters. Returns the highest address
  /// that each site has stored to.
  std::vector<uint64_t> collect(const sim::ExecutionCounts& counts, record::Execution& execution);
  /// After `collect`: the kind of bad access for which a card would fail the launch, if any.
  std::optional<record::FaultKind> fatal_fault() const;
  /// The arguments are from `collect`, of this launch or of an earlier one that did the same. The launch must be gone.
  void finish(std::span<const uint64_t> highest_stores, uint64_t longest_warp_instructions,
              record::Execution& execution);

 private:
  struct ThreadChecks;

  bool may_skip_races() const;
  void note_outcome(const record::Execution& execution);
  void probe(std::span<const uint64_t> stores, uint64_t longest_warp_instructions, record::Execution& execution);
  bool has_huge_argument() const;

  DeviceChecks& device_;
  const KernelCode& kernel_;
  sim::LaunchConfig config_;
  sim::ThreadPool& pool_;
  int order_;
  uint64_t heap_bytes_at_start_;
  std::string shape_key_, launch_key_;
  bool checks_races_ = false, has_several_threads_;
  std::optional<RaceChecker> races_;
  std::vector<std::unique_ptr<ThreadChecks>> threads_;
};

}  // namespace warpwhy::observe
