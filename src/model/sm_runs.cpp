#include "model/sm_runs.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "model/warp_path.h"

namespace warpwhy::model {
namespace {

using record::Workload;

// The SM model simulates about this share of the launch's instructions, kept between these two numbers.
constexpr double kSimulatedShare = 1.0 / 40, kFewestSimulated = 30'000, kMostSimulated = 400'000;
// A launch that took seconds to execute can afford several such simulations.
constexpr double kShareOfHuge = 1.0 / 500, kMostOfHuge = 3'000'000;
constexpr double kFewestSimulatedBlocks = 24, kSimulatedWaves = 7;
constexpr double kMostRuns = 4;
// Where nothing waits for DRAM and blocks keep in step, the trips of a loop are much alike, and fewer will do.
constexpr double kSteadyShare = 0.075;
// Fewer still will do where nothing waits for L2 either, as no random numbers are drawn.
constexpr double kCertainShare = 0.25;
constexpr double kMuchShortened = 0.5;

double fraction_of(double value) { return value - std::floor(value); }

std::vector<double> mean_warp(const Workload& workload) {
  std::vector<double> counts;
  counts.reserve(workload.nodes.size());
  for (const record::CodeNode& node : workload.nodes) {
    counts.push_back(node.executions / static_cast<double>(workload.blocks) / workload.warps_per_block);
  }
  return counts;
}

/// A producer's loop and its consumers' must be shortened alike, so each is judged in a warp that runs it.
std::vector<double> warp_to_shorten(const Workload& workload) {
  std::vector<double> counts = mean_warp(workload);
  if (std::ranges::none_of(workload.sites, [](const record::SiteTraffic& site) { return site.pipeline.frees_stage; }))
    return counts;
  for (const std::vector<double>& kind : workload.warp_kinds)
    std::ranges::transform(counts, kind, counts.begin(), std::ranges::max);
  return counts;
}

bool has_over_two_waves(const Distribution& distribution) {
  return distribution.blocks_on_busiest_sm > 2 * distribution.resident_blocks;
}

double most_blocks(const Distribution& distribution) {
  return std::max(kFewestSimulatedBlocks, kSimulatedWaves * distribution.resident_blocks);
}

bool has_stages(const Workload& workload) {
  return std::ranges::any_of(workload.ops, [](const record::MachineOp& op) {
    return op.unit == record::Unit::kAsyncCopy || op.unit == record::Unit::kBulkCopy;
  });
}

bool may_wait(const Workload& workload, double record::SiteTraffic::*share) {
  return std::ranges::any_of(workload.sites, [share](const record::SiteTraffic& site) {
    return site.kind != record::AccessKind::kStore && site.*share > 0;
  });
}

/// Where warps never meet and the SM's common units are nearly idle, its schedulers work alike and apart.
bool one_scheduler_stands_for_all(const Workload& workload, const std::vector<record::Bound>& bounds,
                                  const gpu::Gpu& gpu) {
  using enum record::Limit;
  constexpr double kIdleShare = 0.25;
  const auto joins_warps = [](const record::MachineOp& op) {
    return op.unit == record::Unit::kBarrier || op.origin == record::Origin::kMatch;
  };
  if (workload.warps_per_block % gpu.schedulers_per_sm != 0 || has_stages(workload) ||
      may_wait(workload, &record::SiteTraffic::waits_for_l2) || std::ranges::any_of(workload.ops, joins_warps))
    return false;
  double own_ns = 0, common_ns = 0;
  for (const record::Bound& bound : bounds) {
    const bool is_own = bound.limit == kIssue || bound.limit == kInteger || bound.limit == kFp32 ||
                        bound.limit == kFp64 || bound.limit == kFp16 || bound.limit == kSpecial;
    double& longest = is_own ? own_ns : common_ns;
    longest = std::max(longest, bound.time_ns);
  }
  return common_ns < kIdleShare * own_ns;
}

/// A store then takes the queues for as long as those of all the schedulers would.
std::vector<SiteCost> for_alike_schedulers(std::vector<SiteCost> costs, double alike) {
  for (SiteCost& cost : costs) {
    if (cost.l2_ns == 0) continue;
    for (const auto time : {&SiteCost::l1_cycles, &SiteCost::write_link_cycles, &SiteCost::l2_ns, &SiteCost::dram_ns})
      cost.*time *= alike;
  }
  return costs;
}

/// How often the busiest SM is simulated, and what each time may cost.
struct Budget {
  int runs = 1;
  double instructions = 0;
  double after_shortening = instructions;  ///< The blocks are chosen for the first, and their loops cut to this.
};

Budget budget_of(const Workload& workload, const gpu::Gpu& gpu) {
  const double all = executed(workload);
  const double total =
      std::max(std::min(all * kSimulatedShare, kMostSimulated), std::min(all * kShareOfHuge, kMostOfHuge));
  // A shortened loop would be stretched along with the time in which its stages first fill.
  const double fewest = has_stages(workload) ? kMostSimulated / 2 : kFewestSimulated;
  const Distribution distribution = distribution_of(workload, gpu);
  const double whole_run = all / static_cast<double>(workload.blocks) *
                           std::min(distribution.blocks_on_busiest_sm, most_blocks(distribution));
  if (!may_wait(workload, &record::SiteTraffic::waits_for_dram)) {
    const bool waits_for_l2 = may_wait(workload, &record::SiteTraffic::waits_for_l2);
    const double instructions = std::max(total, fewest);
    const double steady =
        std::max(kSteadyShare * instructions, fewest) * (waits_for_l2 || has_stages(workload) ? 1 : kCertainShare);
    if (steady >= whole_run || has_over_two_waves(distribution)) return {1, instructions};
    return {waits_for_l2 ? 2 : 1, instructions, steady};
  }
  const double runs = std::floor(std::clamp(total / std::clamp(whole_run, 1.0, kMostSimulated), 1.0, kMostRuns));
  return {static_cast<int>(runs), std::max(total / runs, fewest)};
}

/// Further blocks start at the pace of the last whole waves.
void add_further_blocks(double all_blocks, double resident, SmOutcome& outcome) {
  const std::vector<double>& starts = outcome.block_starts;
  const auto blocks = static_cast<double>(starts.size());
  if (blocks >= all_blocks) return;
  const auto steady = static_cast<ptrdiff_t>(std::max(1.0, std::floor(blocks / resident) - 2) * resident);
  // Single starts come early or late by chance, so each end of that span is the mean of a wave.
  const auto wave = static_cast<ptrdiff_t>(resident);
  const auto mean_before = [&](auto end) { return std::reduce(end - wave, end) / resident; };
  const double span = mean_before(starts.end()) - mean_before(starts.end() - steady);
  outcome.cycles += (all_blocks - blocks) * span / static_cast<double>(steady);
  outcome.warp_cycles *= all_blocks / blocks;
}

/// Undoes the shortening of loops.
SmOutcome in_full(SmOutcome outcome, const Workload& workload, const gpu::Gpu& gpu) {
  const double working = std::max(0.0, outcome.cycles - cold_start_cycles(workload, gpu.timing));
  outcome.cycles += (outcome.stretch - 1) * working + outcome.draining;
  outcome.warp_cycles *= outcome.stretch;
  return outcome;
}

/// Returns the first node from `node` on that lies in no loop with the one before it.
size_t end_of_outermost_loop(const Workload& workload, size_t node) {
  size_t end = 0;
  while (end < node) end = workload.nodes[end].end;
  return end;
}

SmOutcome one_after_another(SmOutcome first, const SmOutcome& second, double cold_start) {
  first.cycles += std::max(0.0, second.cycles - cold_start);
  first.warp_cycles += second.warp_cycles;
  for (size_t line = 0; line < first.lost.size(); ++line)
    std::ranges::transform(first.lost[line], second.lost[line], first.lost[line].begin(), std::plus<>());
  std::ranges::transform(first.tensor_idle, second.tensor_idle, first.tensor_idle.begin(), std::plus<>());
  return first;
}

/// Simulates a few waves of shortened blocks on the busiest SM, and extrapolates to all of its blocks in full.
SmOutcome simulate_busiest_sm(const Workload& workload, const std::vector<SiteCost>& costs, const gpu::Gpu& gpu,
                              const Budget& budget, uint32_t alike, uint32_t seed) {
  const Distribution distribution = distribution_of(workload, gpu);
  const double resident = distribution.resident_blocks;
  const double block_instructions = executed(workload) / static_cast<double>(workload.blocks);
  const double affordable = std::max(3 * resident, std::floor(budget.instructions / block_instructions));
  const double blocks = std::min({distribution.blocks_on_busiest_sm, affordable, most_blocks(distribution)});
  const std::vector<double> factors =
      shorten_loops(workload, warp_to_shorten(workload), budget.after_shortening / (blocks * block_instructions));
  const bool has_barriers = std::any_of(workload.ops.begin(), workload.ops.end(),
                                        [](const record::MachineOp& op) { return op.unit == record::Unit::kBarrier; });

  const auto simulate = [&](const std::vector<double>& kept) {
    SmPlan plan{.blocks = static_cast<uint32_t>(blocks),
                .resident_blocks = static_cast<uint32_t>(resident),
                .warps_per_block = workload.warps_per_block / alike,
                .most_blocks = std::min(std::max(workload.blocks_per_sm, workload.blocks_in_shared),
                                        static_cast<uint32_t>(blocks)),
                .start_interval = gpu.timing.block_start_ns * distribution.busy_sms * gpu.clock_mhz / 1000,
                .kept = kept,
                .seed = seed,
                .alike_schedulers = alike};
    plan.path = [&](uint32_t block, uint32_t simulated) {
      const uint32_t warp = simulated * alike + block % alike;
      const std::vector<uint32_t>& kinds = workload.sampled_blocks[block % workload.sampled_blocks.size()];
      // Warps that meet at barriers must round alike.
      const uint32_t turn = has_barriers ? block : block * workload.warps_per_block + warp;
      return plan_path(workload, workload.warp_kinds[kinds[warp % kinds.size()]], kept,
                       fraction_of(0.5 + turn * std::numbers::phi));
    };
    SmOutcome outcome =
        simulate_sm(workload, gpu, plan, MemorySystem(workload, for_alike_schedulers(costs, alike), gpu, false));
    outcome.warp_cycles *= alike;
    add_further_blocks(distribution.blocks_on_busiest_sm, resident, outcome);
    return in_full(std::move(outcome), workload, gpu);
  };
  // Blocks keep in step only for the first waves, and only if they are alike.
  if (has_over_two_waves(distribution) || workload.imbalance > 1) return simulate(factors);

  // What follows a much shortened loop would hold up the blocks that are still in it, and be stretched with them.
  const auto ending =
      std::find_if(factors.rbegin(), factors.rend(), [](double factor) { return factor < kMuchShortened; }).base();
  const size_t first = end_of_outermost_loop(workload, ending - factors.begin());
  if (first == 0 || first == factors.size()) return simulate(factors);
  std::vector<double> before = factors, after = factors;
  std::fill(before.begin() + static_cast<ptrdiff_t>(first), before.end(), 0);
  std::fill_n(after.begin(), first, 0);
  return one_after_another(simulate(before), simulate(after), cold_start_cycles(workload, gpu.timing));
}

SmOutcome simulate_longest_warp(const Workload& workload, const std::vector<SiteCost>& costs, const gpu::Gpu& gpu) {
  const double instructions = instructions_in(workload, workload.longest_warp);
  const double share = std::min(1.0, kFewestSimulated / 2 / instructions);
  const std::vector<double> factors = shorten_loops(workload, workload.longest_warp, share);
  SmPlan plan{.blocks = 1, .resident_blocks = 1, .warps_per_block = 1, .most_blocks = 1, .kept = factors};
  plan.path = [&](uint32_t /*block*/, uint32_t /*warp*/) {
    return plan_path(workload, workload.longest_warp, factors, 0.5);
  };
  return in_full(simulate_sm(workload, gpu, plan, MemorySystem(workload, costs, gpu, true)), workload, gpu);
}

}  // namespace

SmRuns simulate_sms(const Workload& workload, const std::vector<SiteCost>& costs,
                    const std::vector<record::Bound>& bounds, const gpu::Gpu& gpu, const RunTasks& run_tasks) {
  const Budget budget = budget_of(workload, gpu);
  const uint32_t alike = one_scheduler_stands_for_all(workload, bounds, gpu) ? gpu.schedulers_per_sm : 1;
  std::vector<SmOutcome> outcomes(budget.runs + 1);
  run_tasks(budget.runs + 1, [&](int run) {
    outcomes[run] = run < budget.runs ? simulate_busiest_sm(workload, costs, gpu, budget, alike, run)
                                      : simulate_longest_warp(workload, costs, gpu);
  });
  SmOutcome& mean = outcomes.front();
  for (int run = 1; run < budget.runs; ++run) {
    mean.cycles += (outcomes[run].cycles - mean.cycles) / (run + 1);
    mean.warp_cycles += (outcomes[run].warp_cycles - mean.warp_cycles) / (run + 1);
  }
  return {std::move(mean), std::move(outcomes.back())};
}

}  // namespace warpwhy::model
