// The one place that decides whether a waste is worth a warning.
#pragma once

#include <cstdint>
#include <optional>

#include "profile/profile.h"

namespace warpwhy::rules {

/// What one launch would be spared if a pattern were removed.
struct Waste {
  uint64_t sectors = 0;
  uint64_t wavefronts = 0;
  uint64_t warp_instructions = 0;
  /// The theoretical occupancy, where it keeps waiting blocks off the SMs.
  std::optional<double> limiting_occupancy;
};

struct Verdict {
  profile::Severity severity = profile::Severity::kNote;
  std::optional<double> speedup;
  double weight = 0;  ///< Ranks findings; larger for more time lost.
};

/// A warning is a waste whose removal should gain a tenth of the launch's time. Time is gauged from the counters alone,
/// as the work of the busiest of three units. That sorts warnings from notes, but is too rough to promise a speed-up.
Verdict judge(const profile::Counters& totals, const Waste& waste);

}  // namespace warpwhy::rules
