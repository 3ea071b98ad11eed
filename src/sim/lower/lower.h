#pragma once

#include <memory>

#include "sim/isa.h"
#include "sim/module.h"
#include "sim/program.h"

namespace warpwhy::sim {

struct LoweringOptions {
  Vectors vectors = Vectors::kPortable;
};

/// Throws Error for a body that cannot be read. The program points into `module`.
std::unique_ptr<Program> lower(const Module& module, const Symbol& kernel, const LoweringOptions& options);

}  // namespace warpwhy::sim
