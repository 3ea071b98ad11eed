// A store that finds its line of L2 still filling from DRAM waits, and holds up all that comes behind it. An update in
// place meets that where warps share lines, as they do if rows are not aligned.
// benchmarks/accuracy/programs/in_place.cu shows it.
#pragma once

#include <vector>

#include "gpu/timing.h"
#include "record/trace.h"

namespace warpwhy::model {

/// For each site, the time that L2 loses to one request, if all that is updated in place comes from DRAM.
std::vector<double> collision_times_ns(const record::Trace& trace, const gpu::Timing& timing);

}  // namespace warpwhy::model
