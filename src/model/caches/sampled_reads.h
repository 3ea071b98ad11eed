// Blocks that share their data read less from DRAM together than a sample of them suggests.
#pragma once

#include <vector>

#include "gpu/timing.h"
#include "record/trace.h"

namespace warpwhy::model {

/// For a launch that was only sampled, lowers the sites' reads to what may be scaled up to the grid, as far as the
/// sample asked for the same memory more than once. The sample mostly spans the memory that the grid reads. Each wave
/// fetches that at most once, and only the first does if it fits in L2.
void share_reads_with_grid(const record::LaunchTrace& launch, const gpu::Timing& timing,
                           std::vector<record::SiteTraffic>& sites);

}  // namespace warpwhy::model
