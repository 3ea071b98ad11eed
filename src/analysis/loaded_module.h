#pragma once

#include <memory>

#include "analysis/device.h"

namespace warpwhy::analysis {

std::unique_ptr<Module> load_module(binary::DeviceCode code, sim::DeviceMemory& memory, const VariablePlacer& place);

}  // namespace warpwhy::analysis
