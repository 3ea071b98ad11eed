// observe/ computes all that is known of a launch but its time: its counters, its trace for the timing model, the types
// of its results, and the bugs in it.
//
// How: the simulator announces what each warp does to a list of sim::Observers, one list for each host thread. When the
// launch ends, the threads' observers are added up, in a way that does not depend on which thread ran which block.
// Those below measure, and those of checks.h look for bugs.
//
// It assumes that ptxas's machine code does what the PTX does: machine/ matches the two by their source lines, so that
// counts of PTX also count machine instructions. Counters cover every warp, but the trace keeps the addresses of only a
// sample of blocks (trace/sample.h). A check finds only what happens with this run's input.
#pragma once

#include "observe/counters/access_counter.h"
#include "observe/results/store_observer.h"
#include "observe/trace/trace_observer.h"
#include "support/padded_vector.h"

namespace warpwhy::observe {

/// What one host thread measures.
struct alignas(kFalseSharingBytes) ThreadObservers {
  AccessCounter accesses;
  TraceObserver trace;
  StoreObserver stores;
};

}  // namespace warpwhy::observe
