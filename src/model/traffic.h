// These functions work out each memory instruction's traffic at L1, L2 and DRAM.
#pragma once

#include <vector>

#include "model/caches/l2_model.h"
#include "model/sample_replay.h"

namespace warpwhy::model {

/// Follows each site's counted requests through the cache models, and tells `l2` what the launch leaves there.
std::vector<record::SiteTraffic> site_traffic(const record::Trace& trace, const gpu::Gpu& gpu,
                                              const SampleReplay& sample, L2Change& l2);

/// Does the same for the accesses to a thread's stack that ptxas adds when it runs out of registers.
record::SiteTraffic spill_traffic(record::AccessKind kind, double requests, double words, double stack_bytes,
                                  const record::LaunchShape& shape, const gpu::Gpu& gpu);

}  // namespace warpwhy::model
