// The output of NVIDIA's deviceQuery sample, of any version, as a GPU.
#pragma once

#include <string_view>

#include "gpu/gpu.h"

namespace warpwhy::gpu {

/// The source of each parameter that the text gave.
inline constexpr std::string_view kDeviceQuerySource = "deviceQuery";

/// `bytes` are a file's, in any of the usual encodings.
bool is_device_query(std::string_view bytes);

/// The first device in the text, with what it lacks filled in. Throws an Error that gives the cause, but no file's
/// name.
Gpu gpu_from_device_query(std::string_view bytes);

}  // namespace warpwhy::gpu
