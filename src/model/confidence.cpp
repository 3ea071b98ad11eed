#include "model/confidence.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "model/peak_limits.h"
#include "model/uniform_reads.h"

namespace warpwhy::model {
namespace {

using record::CodeNode;
using record::Doubt;
using record::Origin;
using record::Workload;

/// The real time may be the predicted one divided by `faster`, or multiplied by `slower`.
struct Spread {
  double faster = 1, slower = 1;
};

// These are assumed, and not fitted.
constexpr Spread kSpinning{1.5, 3}, kAtomicRetries{2, 4}, kLostWork{1, 3}, kSampled{1.3, 1.3}, kGuessedCode{1.5, 1.5};
constexpr Spread kMeasuredCard{1.4, 1.4}, kSpecifiedCard{1.7, 1.7}, kCommonLines{2, 3}, kEvictions{2.5, 1.5};
constexpr Spread kUnseenWarp{8, 1.5};
constexpr double kHeapCallNs = 5'000, kPrintfNs = 50'000;
/// A doubt that widens the range by less is not worth a mention.
constexpr double kLeastSpread = 1.25;
/// The model has lost work if the peaks alone need this many times its answer.
constexpr double kMostOverPeak = 1.05;

struct Evidence {
  const Workload& workload;
  const gpu::Gpu& gpu;
  double modelled_ns, least_ns;
  double longest_warp_waits_ns;

  double time_ns() const { return std::max(modelled_ns, least_ns); }
};

bool has_origin(const Workload& workload, const CodeNode& node, Origin origin) {
  return std::ranges::count(ops_of(workload, node), origin, &record::MachineOp::origin) > 0;
}

/// The model knows how long a warp waits for a bulk copy, or for a free stage.
Spread spinning(const Evidence& launch) {
  const Workload& workload = launch.workload;
  const auto is_timed_wait = [&](const record::MachineOp& op) {
    return op.unit == record::Unit::kMemory &&
           (workload.sites[op.site].bulk_copies > 0 || workload.sites[op.site].pipeline.copies_ahead);
  };
  const auto has_timed_wait = [&](const CodeNode& node) {
    return std::ranges::any_of(ops_of(workload, node), is_timed_wait);
  };
  for (const CodeNode& loop : workload.nodes) {
    if (loop.is_spin_loop && std::none_of(&loop, workload.nodes.data() + loop.end, has_timed_wait)) return kSpinning;
  }
  return {};
}

/// Thousands of threads contend on a card, and only a few at a time on the simulator. All that run together may try
/// twice at one address.
Spread atomic_retries(const Evidence& launch) {
  const Workload& workload = launch.workload;
  const auto blocks = std::min<uint64_t>(workload.blocks, uint64_t{workload.blocks_per_sm} * launch.gpu.sm_count);
  const double tries = 2 * static_cast<double>(blocks * workload.warps_per_block * gpu::kWarpSize);
  const double slowest = 1 + tries * launch.gpu.timing.atomic_same_address_ns / launch.time_ns();
  uint32_t loops_end = 0;
  for (uint32_t index = 0; index < workload.nodes.size(); ++index) {
    const CodeNode& node = workload.nodes[index];
    if (node.is_loop()) loops_end = std::max(loops_end, node.end);
    if (index < loops_end && has_origin(workload, node, Origin::kRetryableAtomic))
      return {kAtomicRetries.faster, std::max(kAtomicRetries.slower, slowest)};
  }
  return {};
}

/// The model gives such calls no time. At worst the lanes of an SM make them one after another.
Spread untimed_calls(const Evidence& launch, Origin origin, double call_ns) {
  double calls = 0;
  for (const CodeNode& node : launch.workload.nodes) {
    if (has_origin(launch.workload, node, origin)) calls += node.executions * node.lanes;
  }
  const double sms = std::min<double>(launch.gpu.sm_count, static_cast<double>(launch.workload.blocks));
  return {.slower = 1 + std::ceil(calls / sms) * call_ns / launch.time_ns()};
}

Spread heap_calls(const Evidence& launch) { return untimed_calls(launch, Origin::kHeapCall, kHeapCallNs); }
Spread printf_calls(const Evidence& launch) { return untimed_calls(launch, Origin::kPrintf, kPrintfNs); }

Spread lost_work(const Evidence& launch) {
  return launch.least_ns > kMostOverPeak * launch.modelled_ns ? kLostWork : Spread{};
}

Spread sampled(const Evidence& launch) { return launch.workload.is_sampled ? kSampled : Spread{}; }
Spread guessed_code(const Evidence& launch) { return launch.workload.from_machine_code ? Spread{} : kGuessedCode; }

Spread uncalibrated_card(const Evidence& launch) {
  if (launch.gpu.timing.p90_time_error > 0) return {};
  return launch.gpu.measured ? kMeasuredCard : kSpecifiedCard;
}

/// Their time depends on which slices of L2 the lines happen to lie in, and on how many stores merge in their SM.
Spread common_lines(const Evidence& launch) {
  double ns = 0;
  for (const record::SiteTraffic& site : launch.workload.sites) {
    if (site.has_common_lines)
      ns += std::max(site.serial_ns, site.l2_sectors * gpu::kSectorBytes / launch.gpu.timing.l2_write_gb_per_s);
  }
  const double share = std::min(1.0, ns / launch.time_ns());
  return {1 / (1 - share + share / kCommonLines.faster), std::max(1.0, share * kCommonLines.slower)};
}

/// Evictions keep warps apart, and warps that are apart cause evictions. So a launch may have none, or little else.
Spread uniform_constants(const Evidence& launch) {
  const double worst_ns = evictions_ns(launch.workload, launch.gpu, kWorstDrift);
  const double share = std::min(1.0, evictions_ns(launch.workload, launch.gpu) / launch.time_ns());
  return {std::lerp(1.0, kEvictions.faster, share),
          std::max(std::lerp(1.0, kEvictions.slower, share), worst_ns / launch.time_ns())};
}

/// Such a warp is often one lane on a long list, whose loads hit far more often than those of the sampled warps.
Spread unseen_warp(const Evidence& launch) {
  constexpr double kMostlyUnseen = 0.75;
  if (launch.workload.unseen_warp_share < kMostlyUnseen) return {};
  const double share = std::min(1.0, launch.longest_warp_waits_ns / launch.time_ns());
  return {1 / (1 - share + share / kUnseenWarp.faster), std::max(1.0, share * kUnseenWarp.slower)};
}

struct Reason {
  Doubt doubt;
  Spread (*spread)(const Evidence&);
};

constexpr auto kReasons = std::to_array<Reason>({
    {Doubt::kSpinning, spinning},
    {Doubt::kAtomicRetries, atomic_retries},
    {Doubt::kHeapCalls, heap_calls},
    {Doubt::kPrintf, printf_calls},
    {Doubt::kLostWork, lost_work},
    {Doubt::kSampled, sampled},
    {Doubt::kGuessedCode, guessed_code},
    {Doubt::kUncalibratedCard, uncalibrated_card},
    {Doubt::kCommonLines, common_lines},
    {Doubt::kUniformConstants, uniform_constants},
    {Doubt::kUnseenWarp, unseen_warp},
});

/// Independent errors add like the sides of a right triangle, here on a logarithmic scale.
double combined(double factor, double other) { return std::exp(std::hypot(std::log(factor), std::log(other))); }

}  // namespace

record::Confidence judge_confidence(const Workload& workload, const record::Prediction& prediction, const gpu::Gpu& gpu,
                                    double longest_warp_waits_ns) {
  const double least_ns = std::ceil(gpu.timing.kernel_overhead_ns + peak_limit(workload, prediction, gpu).time_ns);
  const Evidence launch{workload, gpu, prediction.time_ns, least_ns, longest_warp_waits_ns};
  record::Confidence confidence;
  Spread total{1 + gpu.timing.p90_time_error, 1 + gpu.timing.p90_time_error};
  for (const Reason& reason : kReasons) {
    const Spread spread = reason.spread(launch);
    if (std::max(spread.faster, spread.slower) < kLeastSpread) continue;
    confidence.doubts.push_back(reason.doubt);
    total = {combined(total.faster, spread.faster), combined(total.slower, spread.slower)};
  }
  confidence.low_ns = std::max(least_ns, std::round(launch.time_ns() / total.faster));
  confidence.high_ns = std::round(launch.time_ns() * total.slower);
  return confidence;
}

}  // namespace warpwhy::model
