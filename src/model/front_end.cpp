#include "model/front_end.h"

#include <algorithm>
#include <span>

#include "model/costs.h"

namespace warpwhy::model {
namespace {

using record::CodeNode;
using record::Origin;

void add_fetches(const record::Workload& workload, const gpu::Timing& timing, std::vector<FrontEndDelay>& delays) {
  constexpr double kInstructionBytes = 16, kFewestTrips = 1.5;
  constexpr double kOftenEnough = 0.25;  // Code that runs in this share of the trips stays in the cache, or tries to.
  constexpr double kAllMissBeyond = 0.25;
  const double warps = static_cast<double>(workload.blocks) * workload.warps_per_block;
  for (uint32_t index = 0; index < workload.nodes.size(); ++index) {
    const CodeNode& loop = workload.nodes[index];
    if (!loop.is_loop() || loop.executions < kFewestTrips * warps) continue;
    const std::span<const CodeNode> body = std::span(workload.nodes).subspan(index, loop.end - index);
    double bytes = 0;
    for (const CodeNode& node : body) {
      bytes += kInstructionBytes * (node.end_address - node.address) *
               std::min(1.0, node.executions / loop.executions / kOftenEnough);
    }
    // An inner loop comes later, and has the last word.
    const double share = std::clamp((bytes / timing.instruction_cache_bytes - 1) / kAllMissBeyond, 0.0, 1.0);
    for (const CodeNode& node : body) {
      for (FrontEndDelay& delay : std::span(delays).subspan(node.first_op, node.op_count)) delay.fetch_share = share;
    }
  }
}

bool reads_constant_in_passing(const record::MachineOp& op) {
  return op.origin == Origin::kConstantOperand || op.origin == Origin::kUniformConstant;
}

/// The PTX loads of constants that have become operands are not tied to their ops, which therefore all fare alike.
void add_constants(const record::Workload& workload, std::vector<FrontEndDelay>& delays) {
  const double executions = executed(workload, reads_constant_in_passing);
  if (executions == 0) return;
  const std::vector<SiteOps> ops = site_ops(workload);
  double reads = 0, firsts = 0, misses = 0, moves = 0;
  for (size_t site = 0; site < ops.size(); ++site) {
    const record::SiteTraffic& traffic = workload.sites[site];
    if (traffic.space != record::Space::kConstant || ops[site].executions > 0) continue;
    reads += traffic.requests;
    firsts += traffic.requests * traffic.waits_for_dram;
    misses += traffic.requests * (traffic.waits_for_l2 - traffic.waits_for_dram);
    moves += traffic.l2_requests;
  }
  // A vector makes up to four operands. Beyond that, the PTX loads before a loop what the machine code reads in it.
  const double chances = 4 * reads >= executions ? executions : std::max(1.0, reads - firsts);
  for (size_t index = 0; index < delays.size(); ++index) {
    if (!reads_constant_in_passing(workload.ops[index])) continue;
    const Origin origin = workload.ops[index].origin;
    // A load with an index keeps only its last line.
    delays[index].constant_misses =
        std::min(1.0, origin == Origin::kUniformConstant ? moves / executions : misses / chances);
    delays[index].constant_firsts = std::min(1.0, firsts / executions);
  }
}

}  // namespace

std::vector<FrontEndDelay> front_end_delays(const record::Workload& workload, const gpu::Timing& timing) {
  std::vector<FrontEndDelay> delays(workload.ops.size());
  add_fetches(workload, timing, delays);
  add_constants(workload, delays);
  return delays;
}

}  // namespace warpwhy::model
