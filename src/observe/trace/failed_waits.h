#pragma once

#include "record/trace.h"
#include "sim/program.h"

namespace warpwhy::observe {

/// Where a loop begins by waiting at an mbarrier, the compiler gives the wait's loop the same head. A failed test would
/// then count as a trip, so this takes those out of the trace.
void drop_failed_waits(const sim::Program& program, record::LaunchTrace& launch);

}  // namespace warpwhy::observe
