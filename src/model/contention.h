// Atomics and stores that go to the same place in L2 take turns there.
#pragma once

#include <vector>

#include "gpu/timing.h"
#include "record/trace.h"

namespace warpwhy::model {

/// Sets each site's `serial_ns` and `shares_hot_spot_with`.
void add_hot_spots(const record::Trace& trace, const gpu::Timing& timing, std::vector<record::SiteTraffic>& sites);

}  // namespace warpwhy::model
