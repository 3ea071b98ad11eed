#pragma once

#include "device/launch_outcome.h"
#include "observe/trace/prepared_kernel.h"

namespace warpwhy::device {

struct PredictedLaunch {
  const LaunchRequest& request;
  const observe::PreparedKernel& kernel;
  uint64_t id = 0;
};

model::RunTasks on_all_cores(sim::ThreadPool& threads);

/// Plays the outcome's trace on the device's L2 and managed pages, which it changes, and adds the workload and its time
/// to `execution`. It also scales up the counts of a sample.
void add_prediction(ComputeEngine::State& device, const PredictedLaunch& launch, LaunchOutcome& outcome,
                    record::Execution& execution);

}  // namespace warpwhy::device
