// Waiting for all of a context's work, but not for ever: that work may itself be waiting for the program's next call.
#pragma once

#include <cuda.h>

#include <chrono>

namespace warpwhy::cupti {

/// Returns the driver's status, which is CUDA_ERROR_NOT_READY if the work has not ended in time.
int wait_until_idle(CUcontext context, std::chrono::milliseconds patience);

}  // namespace warpwhy::cupti
