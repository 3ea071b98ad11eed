// A launch's time and its causes, in words. Each is empty where there is nothing to say.
#pragma once

#include <optional>
#include <string>

#include "record/summary.h"

namespace warpwhy::report {

/// The time of some launches of one kernel, added up.
struct GroupTime {
  double total_ns = 0;
  /// The one that took longest, of those with a prediction if there are any. Its rates are shown for the whole group.
  const record::Launch* costliest = nullptr;
  const record::Prediction* prediction = nullptr;
  std::optional<record::Confidence> unsure;  ///< It is set if `total_ns` is predicted and unsure.
};

GroupTime time_of_group(const record::Profile& profile, const record::LaunchGroup& launches);

/// What a launch does in its predicted time, on the units that have most to do.
struct Throughput {
  std::string_view unit;  ///< "FP32", "FP64" or "tensor".
  double operations = 0, dram_bytes = 0, time_ns = 0;
  double peak_gflops = 0, peak_gb_per_s = 0;
};

/// None for a launch without a prediction.
std::optional<Throughput> throughput_of(const record::Profile& profile, const record::Launch& launch);
/// "4.5", "1,200".
std::string rate_figure(double rate);

/// How long the launches take, and what bounds them.
std::string verdict_text(const GroupTime& time, size_t launches);
/// Their time, with its range if it is unsure.
std::string total_text(const GroupTime& time);
/// Why their time is unsure.
std::string doubts_text(const GroupTime& time);
/// What the launch achieves against the GPU's peaks, and its place on the roofline.
std::string rates_text(const record::Profile& profile, const record::Launch& launch);
std::string caches_text(const record::Prediction& prediction);
std::string host_memory_text(const record::Prediction& prediction);
std::string stalls_text(const std::vector<record::StallShare>& stalls);
/// How busy the tensor cores are, and what they wait for.
std::string tensor_text(const record::Prediction& prediction);

/// How far predictions for this GPU can be trusted.
std::string trust_text(const record::Profile& profile);

}  // namespace warpwhy::report
