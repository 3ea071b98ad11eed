// Whether a card would notice a bad access. Most small overruns stay in mapped memory, and the program goes on.
#pragma once

#include <optional>

#include "sim/device_memory.h"
#include "sim/observer.h"

namespace warpwhy::observe {

/// `nearest` is the allocation that an access to global memory was meant for.
bool card_faults_on(const sim::BadAccess& access, const std::optional<sim::Allocation>& nearest);

}  // namespace warpwhy::observe
