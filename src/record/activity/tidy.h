// Passes that turn a trace into what the program itself did, in the order in which `to_profile` runs them.
#pragma once

#include "record/activity/trace_file.h"

namespace warpwhy::record::activity {

/// Cuts the tracer's pauses out of every time, with the migrations that it caused, and counts from `origin`.
void remove_pauses(Trace& trace, uint64_t origin);

/// CUPTI shows the runtime's start-up, and its loading of a kernel, as calls of the driver just before the runtime's
/// own. Those become a part of that call, which is the one that the program made.
void fold_preparations(Trace& trace);

/// Leaves each moment to one overhead: to compiling before loading, and to loading before the context.
void separate_overheads(Trace& trace);

}  // namespace warpwhy::record::activity
