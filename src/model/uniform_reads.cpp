#include "model/uniform_reads.h"

#include <algorithm>
#include <cmath>

#include "model/costs.h"

namespace warpwhy::model {
namespace {

using record::Origin;

double executions_of(const record::Workload& workload, Origin origin) {
  return executed(workload, [origin](const record::MachineOp& op) { return op.origin == origin; });
}

/// The PTX loads that have become such reads are not tied to their ops, and nor are those that have become operands.
double table_lines(const record::Workload& workload, double reads) {
  double lines = 0;
  for (const record::SiteTraffic& site : workload.sites) lines += site.operand_lines;
  return lines * reads / (reads + executions_of(workload, Origin::kConstantOperand));
}

}  // namespace

double eviction_cycles(const record::Workload& workload, const gpu::Gpu& gpu, double drift) {
  constexpr int kFirstWithUniformReads = 75;
  constexpr double kAllMissBeyond = 5;  // Lines more than the cache holds.
  const double reads = executions_of(workload, Origin::kUniformConstant);
  // A warp that makes only a few has left before it can fall out of step.
  constexpr double kFewestReads = 16;
  if (reads < kFewestReads * static_cast<double>(workload.blocks) * workload.warps_per_block ||
      gpu.capability() < kFirstWithUniformReads)
    return 0;
  const double lines = std::max(1.0, table_lines(workload, reads));
  const double resident = distribution_of(workload, gpu).resident_blocks;
  const double warps = resident * workload.warps_per_block / gpu.schedulers_per_sm;
  const double places = std::lerp(std::min(resident, warps), warps, drift);
  const double wanted = lines * (1 - std::pow(1 - 1 / lines, places));
  return gpu.timing.uniform_miss_cycles *
         std::clamp((wanted - gpu.timing.uniform_cache_lines) / kAllMissBeyond, 0.0, 1.0);
}

double evictions_ns(const record::Workload& workload, const gpu::Gpu& gpu, double drift) {
  const double schedulers = distribution_of(workload, gpu).busy_sms * gpu.schedulers_per_sm;
  return executions_of(workload, Origin::kUniformConstant) / schedulers * eviction_cycles(workload, gpu, drift) * 1000 /
         gpu.clock_mhz;
}

}  // namespace warpwhy::model
