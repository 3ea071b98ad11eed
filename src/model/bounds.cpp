#include "model/bounds.h"

#include <algorithm>
#include <map>

#include "model/uniform_reads.h"

namespace warpwhy::model {

using record::Limit;
using record::Unit;

double pipeline_cycles(const record::MachineOp& op, const record::Workload& workload, const gpu::Timing& timing) {
  constexpr double kMostPassesOfAWarp = 3;
  if (op.unit == Unit::kBarrier)
    return std::min(timing.barrier_block_passes / workload.warps_per_block, kMostPassesOfAWarp);
  if (op.unit != Unit::kShuffle) return 0;
  return gpu::kWarpSize / timing.shuffle_rate;
}

std::vector<record::Bound> throughput_bounds(const record::Workload& workload, const std::vector<SiteCost>& costs,
                                             const gpu::Gpu& gpu) {
  const double sm_ns = 1000 / gpu.clock_mhz / distribution_of(workload, gpu).busy_sms;
  const double scheduler_ns = sm_ns / gpu.schedulers_per_sm;
  std::map<Limit, double> times;
  double integer_multiply_ns = 0;
  for (const record::CodeNode& node : workload.nodes) {
    for (uint32_t index = node.first_op; index < node.first_op + node.op_count; ++index) {
      const record::MachineOp& op = workload.ops[index];
      if (op.stall > 0) times[Limit::kIssue] += node.executions * gpu.timing.issue_cycles * scheduler_ns;
      (op.unit == Unit::kIntegerMultiply ? integer_multiply_ns : times[limit_of(pipe_of(op.unit, gpu.timing))]) +=
          node.executions * pipe_cycles(op, gpu) * scheduler_ns;
      times[Limit::kL1] += node.executions * pipeline_cycles(op, workload, gpu.timing) * sm_ns;
    }
  }
  times[Limit::kInteger] = std::max(times[Limit::kInteger], integer_multiply_ns);

  double link_ns = 0, write_link_ns = 0;
  std::vector<double> atomic_ns(costs.size());
  for (size_t site = 0; site < costs.size(); ++site) {
    const SiteCost& cost = costs[site];
    times[Limit::kL1] += cost.l1_cycles * sm_ns;
    times[Limit::kTexture] += cost.texture_cycles * sm_ns;
    times[Limit::kConstant] += cost.constant_cycles * sm_ns;
    times[Limit::kL2] += cost.l2_ns;
    times[Limit::kDram] += cost.dram_ns;
    // Different hot spots work side by side.
    times[Limit::kAtomics] = std::max(times[Limit::kAtomics], atomic_ns[hot_spot_of(workload, site)] += cost.atomic_ns);
    link_ns += cost.link_cycles * sm_ns;
    write_link_ns += cost.write_link_cycles * sm_ns;
  }
  times[Limit::kL2] = std::max({times[Limit::kL2], link_ns, write_link_ns});
  times[Limit::kConstant] = std::max(times[Limit::kConstant], evictions_ns(workload, gpu));
  times[Limit::kBlockStart] = static_cast<double>(workload.blocks) * gpu.timing.block_start_ns;

  std::vector<record::Bound> bounds;
  for (const auto& [limit, time] : times) {
    if (time > 0) bounds.push_back({limit, time});
  }
  // If one unit gets nearly every issued instruction, naming it helps the user more than naming the issue rate.
  constexpr double kRankOfIssue = 0.85;
  const auto weight = [](const record::Bound& bound) {
    return bound.time_ns * (bound.limit == Limit::kIssue ? kRankOfIssue : 1);
  };
  std::stable_sort(bounds.begin(), bounds.end(), [&](const auto& a, const auto& b) { return weight(a) > weight(b); });
  return bounds;
}

}  // namespace warpwhy::model
