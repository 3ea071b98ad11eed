#pragma once

#include <string>

#include "profile/profile.h"

namespace warpwhy::report {

/// Each launch's statistics, in the lines that scripts for GPGPU-Sim look for. A line whose figure the run lacks is
/// left out.
std::string gpgpusim_report(const profile::Profile& profile);

}  // namespace warpwhy::report
