#pragma once

#include <string>
#include <string_view>

#include "profile/profile.h"

namespace warpwhy::report {

/// The run's whole timeline as JSON in Chrome's trace event format, which Perfetto opens. Paths under `directory` are
/// relative to it.
std::string perfetto_trace(const profile::Profile& profile, std::string_view directory = {});

}  // namespace warpwhy::report
