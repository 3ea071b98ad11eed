// Migrations of managed memory. CUPTI reports each few pages apart, and does not say what caused them.
#pragma once

#include "record/activity/trace_file.h"

namespace warpwhy::record::activity {

/// Adds one transfer for all that a launch, a prefetch or a stretch of the host's code moved in one direction. The
/// profile must have the trace's calls and launches already.
void add_migrations(const Trace& trace, record::Profile& profile);

}  // namespace warpwhy::record::activity
