// Finds a grid that stops short of its output, by running the block that would have come next along each axis; or,
// where one block spans an axis, that block with more threads.
//
// The grid is short if that block reads only defined memory, and writes bytes that the launch did
// not. Where those bytes already held values, the kernel must also have a bounds test of its own, which lets them pass.
// A compacted list or a spare buffer passes: the next block has nothing to add.
#pragma once

#include <span>

#include "observe/definedness/global_definedness.h"
#include "observe/probes/probe.h"

namespace warpwhy::observe {

/// Leaves its findings with the allocations, to be reported if the host takes the bytes before anything writes them.
/// `highest_stores` is by site, and `order` is the launch's place in the host's.
void find_missed_output(const ProbedLaunch& launch, std::span<const uint64_t> highest_stores, bool has_read_memory,
                        int order, GlobalDefinedness& global, sim::ThreadPool& threads);

}  // namespace warpwhy::observe
