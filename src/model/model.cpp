#include "model/model.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "model/bounds.h"
#include "model/confidence.h"
#include "model/host_memory.h"
#include "model/peak_limits.h"
#include "model/sm_runs.h"
#include "model/workload_builder.h"

namespace warpwhy::model {
namespace {

using record::Limit;
using record::Prediction;
using record::Workload;

/// A unit that is busy for less of the time than this does not explain it.
constexpr double kBindingShare = 0.7;

bool lies_in_each_sm(Limit limit) {
  return limit != Limit::kDram && limit != Limit::kL2 && limit != Limit::kAtomics && limit != Limit::kBlockStart;
}

std::vector<record::StallShare> ranked_stalls(const std::array<double, kStallKinds>& cycles, double total) {
  std::vector<record::StallShare> shares;
  for (size_t cause = 0; cause < kStallKinds; ++cause) {
    if (cycles[cause] > 0) shares.push_back({static_cast<record::Stall>(cause), cycles[cause] / total});
  }
  std::stable_sort(shares.begin(), shares.end(), [](const auto& a, const auto& b) { return a.share > b.share; });
  return shares;
}

void add_stalls(const Workload& workload, const SmOutcome& outcome, Prediction& prediction) {
  std::array<double, kStallKinds> by_cause{};
  for (const auto& line : outcome.lost)
    std::transform(line.begin(), line.end(), by_cause.begin(), by_cause.begin(), std::plus<>());
  const double total = std::accumulate(by_cause.begin(), by_cause.end(), 0.0);
  prediction.stalls = ranked_stalls(by_cause, total);
  for (size_t line = 0; line < outcome.lost.size(); ++line) {
    const double cycles = std::accumulate(outcome.lost[line].begin(), outcome.lost[line].end(), 0.0);
    if (cycles > 0)
      prediction.lines.push_back({workload.lines[line], cycles / total, ranked_stalls(outcome.lost[line], total)});
  }
}

double cycles_lost_to(record::Stall cause, const SmOutcome& outcome) {
  double cycles = 0;
  for (const auto& line : outcome.lost) cycles += line[static_cast<size_t>(cause)];
  return cycles;
}

void add_traffic(const Workload& workload, Prediction& prediction) {
  double loaded = 0;
  double missed = 0;
  for (const record::SiteTraffic& traffic : workload.sites) {
    prediction.l2_bytes += traffic.l2_sectors * gpu::kSectorBytes;
    prediction.dram_read_bytes += std::round(traffic.dram_read_bytes);
    prediction.dram_write_bytes += std::round(traffic.dram_write_bytes);
    loaded += traffic.sectors;
    missed += std::min(traffic.l2_sectors, traffic.sectors);
  }
  prediction.l1_hit_rate = loaded > 0 ? 1 - missed / loaded : 0;
  prediction.l2_hit_rate =
      prediction.l2_bytes > 0 ? std::max(0.0, 1 - prediction.dram_read_bytes / prediction.l2_bytes) : 0;
}

/// A Hopper lowers its SMs' clock within microseconds of a kernel's first wgmma. Its memory is as fast as before.
Prediction predict_at_lowered_clock(const Workload& workload, const gpu::Gpu& gpu, const RunTasks& run_tasks) {
  gpu::Gpu slowed = gpu;
  const double share = std::exchange(slowed.timing.wgmma_clock_share, 1);
  for (double* cycles : {&slowed.clock_mhz, &slowed.timing.l2_latency, &slowed.timing.dram_latency}) *cycles *= share;
  Prediction prediction = predict(workload, slowed, run_tasks);
  prediction.tensor_peak_gflops = tensor_peak_gflops(workload, gpu);
  return prediction;
}

}  // namespace

Prediction predict(const record::Trace& trace, const gpu::Gpu& gpu) {
  return predict(build_workload(trace, gpu, replay_sample(trace, gpu, run_in_turn)).workload, gpu);
}

Prediction predict(const Workload& workload, const gpu::Gpu& gpu, const RunTasks& run_tasks) {
  if (!workload.host.empty()) return predict_with_host_memory(workload, gpu);
  const auto is_wgmma = [](const record::MachineOp& op) { return op.tensor.is_async; };
  if (gpu.timing.wgmma_clock_share < 1 && std::ranges::any_of(workload.ops, is_wgmma))
    return predict_at_lowered_clock(workload, gpu, run_tasks);
  const double cycle_ns = 1000 / gpu.clock_mhz;
  const std::vector<SiteCost> costs = site_costs(workload, gpu);
  Prediction prediction{.machine_instructions = std::round(executed(workload)),
                        .bounds = throughput_bounds(workload, costs, gpu),
                        .from_machine_code = workload.from_machine_code};
  double busiest_ns = 0;
  for (const record::Bound& bound : prediction.bounds)
    busiest_ns = std::max(busiest_ns, bound.time_ns * (lies_in_each_sm(bound.limit) ? workload.tail_factor : 1));

  const auto [sm, longest] = simulate_sms(workload, costs, prediction.bounds, gpu, run_tasks);
  const double waves = distribution_of(workload, gpu).blocks_on_busiest_sm / workload.blocks_per_sm;
  const double longest_ends =
      longest.cycles + std::floor(workload.longest_warp_position * waves) / std::ceil(waves) * sm.cycles;
  const double work_ns = std::max(busiest_ns + cold_start_cycles(workload, gpu.timing) * cycle_ns,
                                  std::max(sm.cycles, longest_ends) * cycle_ns);
  const double overhead_ns = gpu.timing.kernel_overhead_ns;
  prediction.time_ns = std::round(overhead_ns + work_ns);
  prediction.cycles = std::round(prediction.time_ns / cycle_ns);

  if (busiest_ns < kBindingShare * work_ns)
    prediction.bounds.insert(prediction.bounds.begin(), {Limit::kLatency, work_ns});
  if (overhead_ns > work_ns) prediction.bounds.insert(prediction.bounds.begin(), {Limit::kOverhead, overhead_ns});
  const double work_cycles = std::max(work_ns / cycle_ns, 1.0);
  prediction.ipc = prediction.machine_instructions / distribution_of(workload, gpu).busy_sms / work_cycles;
  prediction.achieved_occupancy =
      std::min(1.0, sm.warp_cycles / std::max(sm.cycles, longest_ends) * gpu::kWarpSize / gpu.limits.threads_per_sm);
  add_stalls(workload, longest.cycles > sm.cycles ? longest : sm, prediction);
  add_traffic(workload, prediction);
  prediction.tensor_peak_gflops = tensor_peak_gflops(workload, gpu);
  prediction.tensor_stalls = ranked_stalls(sm.tensor_idle, std::reduce(sm.tensor_idle.begin(), sm.tensor_idle.end()));
  prediction.confidence =
      judge_confidence(workload, prediction, gpu, cycles_lost_to(record::Stall::kGlobalMemory, longest) * cycle_ns);
  hold_to_peaks(workload, gpu, prediction);
  return prediction;
}

}  // namespace warpwhy::model
