// The SM model can afford a small share of a launch's instructions. These choose the blocks and trips that it runs, and
// extrapolate from them to the whole launch.
#pragma once

#include "model/sm_model.h"
#include "model/tasks.h"

namespace warpwhy::model {

struct SmRuns {
  /// Chance moves one simulation by a few percent, so where it matters this is the mean of several.
  SmOutcome typical;
  /// A launch lasts at least as long as its longest warp would with the SM to itself.
  SmOutcome longest_warp;
};

SmRuns simulate_sms(const record::Workload& workload, const std::vector<SiteCost>& costs,
                    const std::vector<record::Bound>& bounds, const gpu::Gpu& gpu, const RunTasks& run_tasks);

}  // namespace warpwhy::model
