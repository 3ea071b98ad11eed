#pragma once

#include <string_view>

#include "profile/profile.h"
#include "report/html/node.h"

namespace warpwhy::report::html {

/// What changed since the baseline; nothing for a run without one.
Node baseline_card(const profile::Profile& profile, std::string_view directory);

}  // namespace warpwhy::report::html
