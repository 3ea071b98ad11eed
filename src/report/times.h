// A launch's time and its causes, in words. Each is empty where there is nothing to say.
#pragma once

#include <optional>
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

/// What a launch does in its predicted time, in the precision that it uses more.
struct Throughput {
  bool is_double = false;
  double operations = 0, dram_bytes = 0, time_ns = 0;
  double peak_gflops = 0, peak_gb_per_s = 0;
};

/// None for a launch without a prediction.
std::optional<Throughput> throughput_of(const profile::Profile& profile, const profile::Launch& launch);
/// "4.5", "1,200".
std::string rate_figure(double rate);

/// How long the launches take, and what bounds them.
std::string verdict_text(const GroupTime& time, size_t launches);
/// What the launch achieves against the GPU's peaks, and its place on the roofline.
std::string rates_text(const profile::Profile& profile, const profile::Launch& launch);
std::string caches_text(const profile::Prediction& prediction);
std::string stalls_text(const profile::Prediction& prediction);

/// How far predictions for this GPU can be trusted.
std::string trust_text(const profile::Profile& profile);

}  // namespace warpwhy::report
