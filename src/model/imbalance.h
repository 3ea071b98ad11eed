// Where a launch is a single wave and its blocks differ in length, the SM that gets the long ones decides its time.
#pragma once

#include <vector>

#include "record/trace.h"

namespace warpwhy::model {

/// The lengths of that SM's blocks, as multiples of the launch's mean. Empty for any other launch.
std::vector<double> lengths_on_busiest_sm(const record::LaunchTrace& launch);

}  // namespace warpwhy::model
