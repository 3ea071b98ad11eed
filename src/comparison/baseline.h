// A run against an earlier one: which findings are new, and which kernels are slower.
#pragma once

#include <optional>
#include <string>

#include "profile/profile.h"

namespace warpwhy::comparison {

struct Baseline {
  profile::Profile run;
  std::string file;
  std::optional<double> max_slowdown;
};

/// Throws Error for a run that was cut short, against which any whole run would look worse.
void check_is_whole(const Baseline& baseline);

/// Why times from that back end and GPU cannot be held against the baseline's, with the way out. Empty if they can.
std::string why_times_differ(const Baseline& baseline, const std::string& backend, const std::string& gpu_name);

/// Sets `run.baseline`, and `is_new` of each finding.
void hold_against(const Baseline& baseline, profile::Profile& run);

}  // namespace warpwhy::comparison
