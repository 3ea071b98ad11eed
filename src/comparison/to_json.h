// Comparisons and sweeps as JSON. docs/comparing.md and docs/sweeping.md describe the keys.
#pragma once

#include <string>

#include "comparison/comparison.h"
#include "comparison/sweep.h"

namespace warpwhy::comparison {

std::string to_json(const Comparison& comparison);
std::string to_json(const Sweep& sweep);

}  // namespace warpwhy::comparison
