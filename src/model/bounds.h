#pragma once

#include <vector>

#include "model/costs.h"

namespace warpwhy::model {

/// Returns the time that each unit needs for its work, the longest first. Idle units are left out.
std::vector<record::Bound> throughput_bounds(const record::Workload& workload, const std::vector<SiteCost>& costs,
                                             const gpu::Gpu& gpu);

/// Shuffles and barriers use the SM's memory pipeline too. This returns the cycles for which they hold it.
double pipeline_cycles(const record::MachineOp& op, const record::Workload& workload, const gpu::Timing& timing);

}  // namespace warpwhy::model
