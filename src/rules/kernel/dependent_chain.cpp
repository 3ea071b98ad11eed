// dependent-chain: each operation waits for the one before, and the SM has nothing else to issue meanwhile.

#include <algorithm>
#include <cmath>
#include <span>

#include "rules/kernel/candidate.h"
#include "rules/kernel/what_if.h"

namespace warpwhy::rules {
namespace {

using record::MachineOp;
using record::Workload;

/// Of the launch's warp cycles, the share that must be lost to waiting for arithmetic.
constexpr double kDominantStall = 0.3;
/// A line on which a warp executes fewer operations than this is not worth changing.
constexpr double kShortestChain = 32;

double dependency_share(const std::vector<record::StallShare>& stalls) {
  for (const record::StallShare& stall : stalls) {
    if (stall.stall == record::Stall::kDependency) return stall.share;
  }
  return 0;
}

double warps_on_busiest_sm(const Workload& workload, const gpu::Gpu& gpu) {
  const double blocks = std::ceil(static_cast<double>(workload.blocks) / gpu.sm_count);
  return std::min<double>(blocks, workload.blocks_per_sm) * workload.warps_per_block;
}

void break_chain(Workload& workload, uint32_t line, bool dual_issue) {
  for (const record::CodeNode& node : workload.nodes) {
    const std::span ops(workload.ops.data() + node.first_op, node.op_count);
    const auto is_link = [line](const MachineOp& op) { return op.line == line && is_arithmetic(op); };
    if (std::ranges::none_of(ops, is_link)) continue;
    bool is_first_of_pair = false;
    for (MachineOp& op : ops) {
      // Several chains make fewer trips, so each pays a part of the loop's jump.
      if (op.unit == record::Unit::kBranch) op = {.waits = op.waits, .line = op.line};
      if (!is_arithmetic(op)) continue;
      is_first_of_pair = dual_issue && !is_first_of_pair;
      op.stall = is_first_of_pair ? 0 : 1;
      if (!is_link(op)) continue;
      op.signals = 0;
      end_bank_waits(op);
    }
  }
}

Draft chain_finding(const gpu::Gpu& gpu, double warps, double waiting_share) {
  const double for_each_scheduler = warps / gpu.schedulers_per_sm;
  const double chains = std::clamp(std::ceil(gpu.timing.arithmetic_latency / for_each_scheduler), 2.0, 8.0);
  Draft finding{.message = "each operation waits for the result of the one before"};
  if (waiting_share >= kDominantStall || !gpu.timing.dual_issue) {
    finding.add_evidence(
        {"Warps spend {waiting_share} of their time waiting for this line's results (predicted). An SM has only "
         "{warps} "
         "for its {schedulers}, too few to hide that latency.",
         as_share(waiting_share), as_count(std::llround(warps), "warp"), as_count(gpu.schedulers_per_sm, "scheduler")});
  }
  if (gpu.timing.dual_issue) {
    finding.add_evidence("This GPU fills its cores only when a warp has two independent instructions to issue.");
  }
  finding.fix = Phrase(
      "Give each thread {chains} or more independent chains: several accumulators that are added up at the end, or "
      "several elements at once.{}",
      std::llround(chains), waiting_share >= kDominantStall ? " More threads on each SM would also do." : "");
  return finding;
}

}  // namespace

std::vector<Candidate> find_dependent_chain(const Case& where) {
  if (!where.execution.workload || !where.execution.prediction) return {};
  const Workload& workload = *where.execution.workload;
  const record::Prediction& prediction = *where.execution.prediction;
  const gpu::Gpu& gpu = where.profile.gpu;
  const double warps = warps_on_busiest_sm(workload, gpu);
  const bool is_starved =
      dependency_share(prediction.stalls) >= kDominantStall &&
      warps / gpu.schedulers_per_sm < std::round(std::max(gpu.timing.arithmetic_latency, gpu.timing.fp64_latency));
  // On a GPU that issues pairs, no number of warps makes up for a chain.
  const auto is_lone_float = [](const MachineOp& op) { return op.unit == record::Unit::kFp32 && op.stall > 1; };
  const bool lacks_pairs = gpu.timing.dual_issue && 2 * executed(workload, is_lone_float) > executed(workload);
  // With most SMs idle, the grid is what to change.
  if ((!is_starved && !lacks_pairs) || 2 * workload.blocks <= static_cast<uint64_t>(gpu.sm_count)) return {};

  const std::vector<double> operations = executed_by_line(workload, is_arithmetic);
  // A loop's counter is not the chain.
  const double least_operations =
      std::max(kShortestChain * warps_in(workload), *std::max_element(operations.begin(), operations.end()) / 3);
  std::vector<Candidate> candidates;
  for (const record::LineTime& time : prediction.lines) {
    const auto line = static_cast<uint32_t>(std::find(workload.lines.begin(), workload.lines.end(), time.source) -
                                            workload.lines.begin());
    const double waiting = dependency_share(time.stalls);
    const double extent = lacks_pairs ? time.share : waiting;
    if (line == operations.size() || operations[line] < least_operations || extent < kLeastExtent) {
      continue;
    }
    Candidate& candidate = candidates.emplace_back(Candidate{.source = time.source, .extent = extent});
    candidate.what_if = [&gpu, line](Workload& fixed) { break_chain(fixed, line, gpu.timing.dual_issue); };
    candidate.describe = [&gpu, warps, waiting] { return chain_finding(gpu, warps, waiting); };
    candidate.yields_to = {"low-occupancy", "integer-division", "double-precision"};
  }
  return candidates;
}

}  // namespace warpwhy::rules
