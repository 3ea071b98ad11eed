#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "device/compute_engine.h"
#include "model/workload_builder.h"
#include "observe/streams/use_log.h"
#include "observe/trace/host_memory_observer.h"

namespace warpwhy::device {

/// What came of executing a launch. It leaves out all that depends on the launches before it: the probes, L2,
/// where managed pages live, and so the time.
struct LaunchOutcome {
  /// The trace's workload, for one state of L2 and of managed memory.
  struct Modelled {
    record::L2Contents l2;
    model::BuiltWorkload built;
  };

  LaunchResult result;
  record::Trace trace;
  model::SampleReplay sample;
  observe::HostMemoryUses host_uses;
  std::vector<uint64_t> highest_stores;           ///< For the probes.
  std::optional<observe::UseLog::Contents> uses;  ///< If it had a log, and is kept for repeats.
  std::deque<Modelled> modelled;                  ///< The latest first.
};

}  // namespace warpwhy::device
