// constant-thrashing: warps that are at different places of a constant table evict each other's lines.

#include <algorithm>

#include "model/uniform_reads.h"
#include "rules/kernel/candidate.h"
#include "rules/kernel/what_if.h"

namespace warpwhy::rules {
namespace {

using record::MachineOp;

bool is_uniform_read(const MachineOp& op) { return op.origin == record::Origin::kUniformConstant; }

Draft thrashing_finding(double miss_share) {
  return {
      .message = Phrase("about {miss_share} of these reads of constant memory miss, as warps evict each other's lines",
                        as_share(miss_share)),
      .evidence =
          {"A read at an index that all lanes share goes through a cache of about 300 bytes in each "
           "scheduler. The table is larger, and the blocks of an SM are at different places in it (predicted)."},
      .fix =
          "Copy the table to shared memory at the start of each block. Or give the loop a length that the "
          "compiler knows and unroll it, so that each index is a constant."};
}

void read_from_shared_memory(record::Workload& workload) {
  // Without the table, the constants that are left fit in their cache.
  for (record::SiteTraffic& site : workload.sites) {
    if (site.space == record::Space::kConstant) site.waits_for_l2 = site.waits_for_dram = 0;
  }
  for (MachineOp& op : workload.ops) {
    if (!is_uniform_read(op)) continue;
    op.origin = record::Origin::kOther;
    op.unit = record::Unit::kShuffle;  // It has no site, and takes one pass as such a load would.
  }
}

}  // namespace

std::vector<Candidate> find_constant_thrashing(const Case& where) {
  // With fewer misses than these, the warps may well stay in step.
  constexpr double kLeastMissShare = 0.3;
  if (!where.execution.workload) return {};
  const record::Workload& workload = *where.execution.workload;
  const gpu::Gpu& gpu = where.profile.gpu;
  const double share = model::eviction_cycles(workload, gpu) / gpu.timing.uniform_miss_cycles;
  if (share < kLeastMissShare) return {};
  const std::vector<double> reads = executed_by_line(workload, is_uniform_read);
  return {{.source = workload.lines[std::ranges::max_element(reads) - reads.begin()],
           .extent = share,
           .what_if = read_from_shared_memory,
           .describe = [share] { return thrashing_finding(share); }}};
}

}  // namespace warpwhy::rules
