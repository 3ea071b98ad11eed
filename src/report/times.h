// A launch's time and its causes, in words. Each is empty where there is nothing to say.
#pragma once

#include <string>

#include "profile/summary.h"

namespace warpwhy::report {

/// The time of some launches of one kernel, added up.
struct GroupTime {
  double total_ns = 0;
  /// The one that took longest, of those with a prediction if there are any. It speaks for the others.
  const profile::Launch* costliest = nullptr;
  const profile::Prediction* prediction = nullptr;
};

GroupTime time_of_group(const profile::Profile& profile, const profile::LaunchGroup& launches);

/// How long the launches take, and what bounds them.
std::string verdict_text(const GroupTime& time, size_t launches);
/// What the launch achieves against the GPU's peaks, and its place on the roofline.
std::string rates_text(const profile::Profile& profile, const profile::Launch& launch);
std::string caches_text(const profile::Prediction& prediction);
std::string stalls_text(const profile::Prediction& prediction);

/// How far predictions for this GPU can be trusted.
std::string trust_text(const profile::Profile& profile);

}  // namespace warpwhy::report
