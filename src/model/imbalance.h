// Where a launch has few waves and its blocks differ in length, the SM that gets the long ones decides its time.
#pragma once

#include <vector>

#include "record/trace.h"

namespace warpwhy::model {

/// For a single wave, the lengths of that SM's blocks, as multiples of the launch's mean. Empty for any other launch.
std::vector<double> lengths_on_busiest_sm(const record::LaunchTrace& launch);
/// For several waves, record::Workload::tail_factor.
double tail_factor(const record::LaunchTrace& launch);

}  // namespace warpwhy::model
