// The constant model replays the sampled reads of constant memory through an SM's small constant cache, from which the
// line of a set that was used longest ago leaves first. The warps take turns, one read each.
#pragma once

#include <vector>

#include "gpu/timing.h"
#include "record/trace.h"

namespace warpwhy::model {

/// Sums over one site's sampled reads.
struct ConstantOutcome {
  double reads = 0;
  double first = 0;           ///< They wait for a line that this SM has never had.
  double missing = 0;         ///< They wait for a line that it has lost again.
  double further_misses = 0;  ///< The lines that they fetch beyond their first, where lanes read at several places.
  double moving = 0;          ///< They are in another line than their warp's last read.
  double operand_lines = 0;   ///< See record::SiteTraffic.
};

/// Returns an outcome for each site.
std::vector<ConstantOutcome> replay_constant_reads(const record::Trace& trace, const gpu::Timing& timing);

}  // namespace warpwhy::model
