#pragma once

#include <vector>

#include "rules/kernel/data_view.h"

namespace warpwhy::rules {

/// The candidates of low-reuse in a kernel whose threads go over their own elements in several loops.
std::vector<Candidate> find_repeated_passes(const Case& where, const DataView& view);

}  // namespace warpwhy::rules
