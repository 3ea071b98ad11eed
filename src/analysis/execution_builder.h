#pragma once

#include "analysis/access_counter.h"
#include "analysis/kernel_code.h"
#include "profile/execution.h"
#include "sim/launch.h"

namespace warpwhy::analysis {

/// Turns what was counted by segment and site into counters by source line.
profile::Execution build_execution(const PreparedKernel& kernel, const sim::ExecutionCounts& counts,
                                   const AccessTallies& accesses);

}  // namespace warpwhy::analysis
