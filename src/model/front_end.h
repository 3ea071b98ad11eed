// What holds an instruction up on its way to a unit: its own code, or a constant that it names, is not in the cache.
//
// A loop that outgrows the instruction cache issues at the pace of the next cache. A constant operand that misses
// stalls its warp at once, where a load would only set a scoreboard. benchmarks/accuracy/programs/l1_paths.cu shows
// both.
#pragma once

#include <vector>

#include "gpu/timing.h"
#include "record/workload.h"

namespace warpwhy::model {

/// The means over an op's executions.
struct FrontEndDelay {
  double fetch_share = 0;      ///< The instruction itself is missing.
  double constant_misses = 0;  ///< The SM has had the line before.
  double constant_firsts = 0;

  double constant_cycles(const gpu::Timing& timing, size_t warps_of_scheduler) const {
    const double replays = timing.constant_replay_cycles * static_cast<double>(warps_of_scheduler);
    return constant_misses * (timing.constant_miss_latency + replays) + constant_firsts * timing.constant_first_latency;
  }
};

/// Returns a delay for each op.
std::vector<FrontEndDelay> front_end_delays(const record::Workload& workload, const gpu::Timing& timing);

}  // namespace warpwhy::model
