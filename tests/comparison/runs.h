// Runs with chosen times and results.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string>
#include <vector>

#include "profile/samples.h"

namespace warpwhy::comparison {

/// A short result of floats, which is sketched whole.
inline profile::Result floats_result(const std::vector<double>& values, int host_site = 0) {
  profile::Result result{.host_site = host_site, .kernel = "copy", .bytes = 4 * values.size()};
  for (const double value : values) {
    result.digest += fmt::format("{} ", value);
    result.as_float.sums.push_back(value);
    result.as_float.lengths.push_back(std::fabs(value));
    result.as_float.total += value;
  }
  return result;
}

/// One launch that adds floats.
inline profile::Profile predicted_run(double time_ns, const std::vector<double>& result = {1}, uint32_t block = 256) {
  profile::Profile run = profile::sample_profile();
  profile::Execution execution = profile::sample_execution({});
  execution.totals.fp32_operations = 1000;
  execution.prediction = {.time_ns = time_ns, .bounds = {{profile::Limit::kDram, time_ns}}};
  add_sample_launch(run, execution).block = {block};
  run.results = {floats_result(result)};
  return run;
}

inline profile::Profile measured_run(const std::vector<uint64_t>& times_ns) {
  profile::Profile run = profile::sample_profile();
  run.backend = "gpu";
  run.kernels = {profile::sample_kernel()};
  for (const uint64_t time_ns : times_ns) run.launches.push_back({.measured_ns = time_ns});
  return run;
}

inline bool holds(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

}  // namespace warpwhy::comparison
