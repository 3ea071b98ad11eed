#include "report/times.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "gpu/peaks.h"
#include "record/cause_words.h"
#include "record/run_time.h"
#include "support/text.h"
#include "support/wording.h"

namespace warpwhy::report {
namespace {

using record::Limit;
using record::Prediction;

std::string bound_text(const Prediction& prediction) {
  const std::vector<record::Bound>& bounds = prediction.bounds;
  if (bounds.empty()) return {};
  std::string text = fmt::format("bound by {}", record::limit_words(bounds[0].limit));
  if (bounds[0].limit == Limit::kLatency && !prediction.stalls.empty()) {
    text += fmt::format(" (warps spend most time {})", record::stall_words(prediction.stalls[0].stall));
  }
  if (bounds.size() > 1 && bounds[0].limit != Limit::kOverhead) {
    text += fmt::format("; next is {}, at {}", record::limit_words(bounds[1].limit), duration_text(bounds[1].time_ns));
  }
  return text;
}

}  // namespace

GroupTime time_of_group(const record::Profile& profile, const record::LaunchGroup& launches) {
  GroupTime time;
  std::pair<bool, double> best{false, -1};
  for (const int position : launches) {
    const record::Launch& launch = profile.launches[position];
    const std::optional<double> time_ns = record::launch_time_ns(profile, launch);
    if (!time_ns) continue;
    time.total_ns += *time_ns;
    const Prediction* prediction = record::prediction_of(profile, launch);
    if (const std::pair rank{prediction != nullptr, *time_ns}; rank > best) {
      best = rank;
      time.costliest = &launch;
      time.prediction = prediction;
    }
  }
  if (profile.backend == "sim") time.unsure = record::unsure_range(profile, launches);
  return time;
}

std::string verdict_text(const GroupTime& time, size_t launches) {
  if (time.costliest == nullptr) return {};
  std::string text = duration_text(time.total_ns);
  if (launches > 1)
    text += fmt::format(" in all, {} each", duration_text(time.total_ns / static_cast<double>(launches)));
  const std::string range =
      time.unsure ? fmt::format("; it may be {}{}", record::range_words(*time.unsure), launches > 1 ? " in all" : "")
                  : "";
  text += fmt::format(" ({}{})", record::time_source(*time.costliest), range);
  if (time.prediction == nullptr) return text;
  if (time.costliest->measured_ns > 0)
    text += fmt::format("; predicted to be {} and", duration_text(time.prediction->time_ns));
  return text + (time.costliest->measured_ns > 0 ? " " : ", ") + bound_text(*time.prediction);
}

std::string total_text(const GroupTime& time) {
  if (time.costliest == nullptr) return {};
  return duration_text(time.total_ns) + (time.unsure ? fmt::format(" ({})", record::range_words(*time.unsure)) : "");
}

std::string doubts_text(const GroupTime& time) {
  return time.unsure ? "because " + record::doubt_words(time.unsure->doubts) : "";
}

std::string rate_figure(double rate) { return rate < 100 ? short_decimal(rate) : with_commas(std::llround(rate)); }

std::optional<Throughput> throughput_of(const record::Profile& profile, const record::Launch& launch) {
  const Prediction* prediction = record::prediction_of(profile, launch);
  if (prediction == nullptr || prediction->time_ns <= 0) return std::nullopt;
  const record::Counters& totals = profile.executions[launch.execution].totals;
  const gpu::Peaks peaks = gpu::peaks_of(profile.gpu);
  const auto on = [&](std::string_view unit, uint64_t operations, double peak_gflops) {
    return Throughput{.unit = unit,
                      .operations = static_cast<double>(operations),
                      .dram_bytes = prediction->dram_read_bytes + prediction->dram_write_bytes,
                      .time_ns = prediction->time_ns,
                      .peak_gflops = peak_gflops,
                      .peak_gb_per_s = peaks.dram_gb_per_s};
  };
  if (prediction->tensor_peak_gflops > 0 && totals.tensor_operations > totals.fp32_operations + totals.fp64_operations)
    return on("tensor", totals.tensor_operations, prediction->tensor_peak_gflops);
  return totals.fp64_operations > totals.fp32_operations ? on("FP64", totals.fp64_operations, peaks.fp64_gflops)
                                                         : on("FP32", totals.fp32_operations, peaks.fp32_gflops);
}

std::string rates_text(const record::Profile& profile, const record::Launch& launch) {
  const std::optional<Throughput> throughput = throughput_of(profile, launch);
  if (!throughput) return {};
  const auto [unit, operations, bytes, time_ns, peak_gflops, peak_gb_per_s] = *throughput;
  std::vector<std::string> parts{fmt::format("IPC {:.2f}", record::prediction_of(profile, launch)->ipc)};
  if (operations > 0 && peak_gflops > 0) {
    const double gflops = operations / time_ns;
    parts.push_back(
        fmt::format("{} {} GFLOP/s ({} of peak)", rate_figure(gflops), unit, percent_text(gflops / peak_gflops)));
  }
  if (bytes > 0) {
    const double gb_per_s = bytes / time_ns;
    parts.push_back(
        fmt::format("{} GB/s of DRAM ({} of peak)", rate_figure(gb_per_s), percent_text(gb_per_s / peak_gb_per_s)));
  }
  std::string text = join(parts, ", ");
  if (operations > 0 && bytes > 0 && peak_gflops > 0) {
    const double ridge = peak_gflops / peak_gb_per_s;
    text += fmt::format("; {} FLOP a byte is {} the roofline's ridge of {}", rate_figure(operations / bytes),
                        operations / bytes < ridge ? "below" : "above", rate_figure(ridge));
  }
  return text;
}

std::string caches_text(const Prediction& prediction) {
  if (prediction.l2_bytes == 0) return {};
  return fmt::format("{} of sectors hit in L1, and {} of the rest in L2", percent_text(prediction.l1_hit_rate),
                     percent_text(prediction.l2_hit_rate));
}

std::string host_memory_text(const Prediction& prediction) {
  std::vector<std::string> parts;
  const auto add = [&parts](double bytes, std::string_view words) {
    if (bytes >= 1) parts.push_back(fmt::format("{} {}", size_text(static_cast<uint64_t>(bytes)), words));
  };
  add(prediction.migrated_bytes, "of managed memory brought to the GPU");
  add(prediction.bus_bytes, "read or written in the host's memory");
  return join(parts, ", ");
}

std::string stalls_text(const std::vector<record::StallShare>& stalls) {
  constexpr size_t kMostStalls = 3;
  constexpr double kLeastShare = 0.15;
  std::vector<std::string> parts;
  for (const record::StallShare& stall : stalls) {
    if (parts.size() == kMostStalls || stall.share < kLeastShare) break;
    parts.push_back(fmt::format("{} {}", percent_text(stall.share), record::stall_words(stall.stall)));
  }
  return join(parts, ", ");
}

std::string tensor_text(const Prediction& prediction) {
  const auto busy = std::ranges::find(prediction.bounds, Limit::kTensor, &record::Bound::limit);
  if (busy == prediction.bounds.end()) return {};
  const std::string stalls = stalls_text(prediction.tensor_stalls);
  return fmt::format("busy for {} of the time{}", percent_text(busy->time_ns / prediction.time_ns),
                     stalls.empty() ? "" : "; while they idle, their warps are " + stalls);
}

std::string trust_text(const record::Profile& profile) {
  bool any_is_predicted = false;
  bool any_is_guessed = false;
  for (const record::Execution& execution : profile.executions) {
    any_is_predicted = any_is_predicted || execution.prediction;
    any_is_guessed = any_is_guessed || (execution.prediction && !execution.prediction->from_machine_code);
  }
  if (!any_is_predicted) return {};
  const gpu::Timing& timing = profile.gpu.timing;
  std::string text = " Predictions for this card are estimated from specifications.";
  if (timing.median_time_error > 0) {
    text = fmt::format(" On this card half of the predictions tested were within {}, and nine in ten within {}.",
                       percent_text(timing.median_time_error), percent_text(timing.p90_time_error));
  } else if (profile.gpu.measured) {
    text = " Predictions rest on this card's measured parameters, but their error on it is not known.";
  }
  if (any_is_guessed)
    text += " They are rougher for a kernel whose machine code had to be guessed, as it must be without -lineinfo.";
  return text;
}

}  // namespace warpwhy::report
