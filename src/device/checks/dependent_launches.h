// A programmatic dependent launch may start while the launch before it in its stream still runs. Here it never does, so
// its accesses before griddepcontrol.wait are compared with those of that launch.
#pragma once

#include <optional>

#include "device/checks/checked_work.h"

namespace warpwhy::device {

/// Both have finished. A flag between the two may order them, so that excuses all.
std::optional<record::StreamRace> find_early_access(const CheckedWork& primary, const WorkLabel& dependent,
                                                    const observe::UsedBytes& early, const sim::DeviceMemory& memory);

}  // namespace warpwhy::device
