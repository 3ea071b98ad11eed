// The what-if of sharing a launch's loops out over more blocks.
#pragma once

#include <cstdint>
#include <vector>

#include "record/workload.h"

namespace warpwhy::rules {

/// Into how many parts a warp's work can be cut: the trips of its costliest outer loop.
double divisible_parts(const record::Workload& workload);

std::vector<int> sites_outside_loops(const record::Workload& workload);

/// The loops' trips are shared out over more blocks, each of which runs the code around them again.
void divide_work(record::Workload& workload, uint64_t blocks);

}  // namespace warpwhy::rules
