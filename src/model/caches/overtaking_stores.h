// A store that reaches L2 while a load of the same line is still on its way, as in a swap, costs DRAM more.
#pragma once

#include <cstdint>
#include <set>
#include <utility>

#include "record/trace.h"

namespace warpwhy::model {

using SitePairs = std::set<std::pair<uint32_t, uint32_t>>;

/// Pairs each load with the stores that the machine code issues before it has waited for that load.
SitePairs find_overtaking_stores(const record::KernelShape& kernel);

}  // namespace warpwhy::model
