#pragma once

#include <vector>

#include "timing/costs.h"

namespace warpwhy::timing {

/// For each unit that has work, the time that it needs for it; the longest first.
std::vector<profile::Bound> throughput_bounds(const profile::Workload& workload, const std::vector<StreamCost>& costs,
                                              const gpu::Gpu& gpu);

/// The cycles for which an op that is no memory access holds the SM's memory pipeline.
double pipeline_cycles(const profile::MachineOp& op, const gpu::Timing& timing);

}  // namespace warpwhy::timing
