#pragma once

#include "cudart/error_log.h"
#include "sim/device_memory.h"

namespace warpwhy::cudart {

/// Records a host access to device memory, and what an abort says about the last error. The program then ends, or
/// enters its own handler, as it would have. Both arguments must live as long as the process.
void install_crash_handlers(const sim::DeviceMemory& memory, ErrorLog& errors);

}  // namespace warpwhy::cudart
