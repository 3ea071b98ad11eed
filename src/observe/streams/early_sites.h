#pragma once

#include <vector>

#include "sim/program.h"

namespace warpwhy::observe {

/// For each site, whether it surely runs before the kernel's griddepcontrol.wait, as all do if there is none.
std::vector<bool> sites_before_dependency_wait(const sim::Program& program);

}  // namespace warpwhy::observe
