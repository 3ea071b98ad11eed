// few-stages: a loop waits for its asynchronous copies, which more buffers would let it start earlier.
#include <algorithm>
#include <cmath>
#include <set>

#include "model/model.h"
#include "rules/kernel/candidate.h"
#include "rules/kernel/loops.h"
#include "rules/kernel/what_if.h"

namespace warpwhy::rules {
namespace {

using record::MachineOp;
using record::Unit;
using record::Workload;

constexpr int kMostAddedStages = 3;
/// A further stage is advised only if it leaves no more than this share of the time.
constexpr double kWorthAStage = 0.95;

/// A loop that waits for copies. All figures are for one trip.
struct Pipeline {
  Loop loop;
  uint32_t line = 0;  ///< Of its first wait.
  double groups = 0;  ///< That a warp commits of cp.async.
  double copies = 0;  ///< That a warp awaits of bulk copies.
  double bytes = 0;   ///< Of a block.
};

bool awaits_bulk_copies(const Workload& workload, const MachineOp& op) {
  return op.unit == Unit::kMemory && workload.sites[op.site].bulk_copies > 0;
}

/// A spin loop's waits belong to the loop around it.
template <class Visit>
void for_each_own_op(const Workload& workload, const Loop& loop, Visit visit) {
  for (uint32_t index = loop.node + 1; index < loop.end; ++index) {
    const record::CodeNode& node = workload.nodes[index];
    if (node.is_loop() && node.executions > 0 && !node.is_spin_loop && node.end - index > 2) index = node.end - 1;
    for (uint32_t op = node.first_op; op < node.first_op + node.op_count; ++op) visit(op, node.executions);
  }
}

/// What a block fetches by bulk copies for each trip of a loop in which all warps together await `copies`.
double bulk_bytes_of_a_trip(const Workload& workload, const Loop& loop, double copies) {
  double bytes = 0, awaited = 0, trips = 1;
  for (const record::SiteTraffic& site : workload.sites) {
    if (site.space == record::Space::kShared) awaited += site.bulk_copies;
    if (site.bulk_copies > 0) bytes += site.ideal_sectors * gpu::kSectorBytes;
  }
  for (const std::vector<double>& counts : workload.warp_kinds) trips = std::max(trips, counts[loop.node]);
  return copies > 0 ? bytes / static_cast<double>(workload.blocks) * copies / awaited / trips : 0;
}

std::optional<Pipeline> pipeline_of(const Workload& workload, const Loop& loop) {
  if (workload.nodes[loop.node].is_spin_loop) return std::nullopt;
  const std::vector<double> executions = executed_by_site(workload);
  double waits = 0, commits = 0, copies = 0, bytes = 0;
  std::set<int> stores;
  Pipeline pipeline{loop};
  for_each_own_op(workload, loop, [&](uint32_t index, double count) {
    const MachineOp& op = workload.ops[index];
    if (op.unit == Unit::kAsyncCommit) commits += count;
    // Its store is the next site, which also counts the zeros that the last trips fill in.
    if (op.unit == Unit::kAsyncCopy && op.site + 1 < std::ssize(workload.sites) && stores.insert(op.site + 1).second)
      bytes += workload.sites[op.site + 1].ideal_passes * gpu::kLineBytes;
    if (op.unit != Unit::kAsyncWait && !awaits_bulk_copies(workload, op)) return;
    if (waits == 0) pipeline.line = op.line;
    waits += count;
    if (op.unit == Unit::kMemory) copies += workload.sites[op.site].bulk_copies * count / executions[op.site];
  });
  if (waits == 0 || bytes + copies == 0) return std::nullopt;
  const double trips = std::max(workload.nodes[loop.node].executions, 1.0);
  pipeline.groups = bytes > 0 ? std::max(1.0, std::round(commits / trips)) : 0;
  pipeline.copies = copies / trips;
  pipeline.bytes = bytes / trips * workload.warps_per_block + bulk_bytes_of_a_trip(workload, loop, copies);
  return pipeline;
}

int blocks_per_sm_with_stages(const Case& where, const Pipeline& pipeline, int stages) {
  gpu::BlockNeeds needs = record::block_needs(where.profile, where.launch);
  needs.shared_bytes += static_cast<int>(stages * pipeline.bytes);
  const gpu::Limits& limits = where.profile.gpu.limits;
  if (needs.shared_bytes > std::max(limits.shared_per_block, limits.shared_per_block_optin)) return 0;
  return gpu::occupancy(where.profile.gpu, needs).blocks_per_sm;
}

void add_stages(const Case& where, const Pipeline& pipeline, int stages, Workload& workload) {
  workload.blocks_in_shared = workload.blocks_per_sm = blocks_per_sm_with_stages(where, pipeline, stages);
  if (pipeline.loop.end > workload.nodes.size()) return;  // Another what-if has changed the code.
  for_each_own_op(workload, pipeline.loop, [&](uint32_t index, double /*count*/) {
    MachineOp& op = workload.ops[index];
    if (op.unit == Unit::kAsyncWait) op.passes += static_cast<uint16_t>(stages * pipeline.groups);
    if (awaits_bulk_copies(workload, op)) workload.sites[op.site].pipeline.early_copies = stages * pipeline.copies;
  });
}

int best_stages(const Case& where, const Pipeline& pipeline) {
  int best = 1;
  double best_ns = HUGE_VAL;
  for (int stages = 1; stages <= kMostAddedStages && blocks_per_sm_with_stages(where, pipeline, stages) > 0; ++stages) {
    Workload deeper = where.execution.workload.value();
    add_stages(where, pipeline, stages, deeper);
    const double time_ns = model::predict(deeper, where.profile.gpu).time_ns;
    if (time_ns > kWorthAStage * best_ns) break;
    best = stages;
    best_ns = time_ns;
  }
  return best;
}

Draft few_stages_finding(const Case& where, const Pipeline& pipeline) {
  const int stages = best_stages(where, pipeline);
  Draft finding{.message = "this loop waits for its copies, because it starts them too late"};
  finding.evidence = {
      Phrase("Each trip fetches {stage_bytes} for a block, and the work between a copy and the wait for it "
             "is shorter than the copy.",
             as_size(std::llround(pipeline.bytes)))};
  finding.fix = Phrase(
      "Add {stages} of that size, and start each copy {trips} earlier; in Triton, raise num_stages by that. An SM then "
      "holds {blocks_per_sm}.",
      as_count(stages, "stage"), as_count(stages, "trip"),
      as_count(blocks_per_sm_with_stages(where, pipeline, stages), "block"));
  return finding;
}

}  // namespace

std::vector<Candidate> find_few_stages(const Case& where) {
  if (!where.execution.workload) return {};
  const Workload& workload = *where.execution.workload;
  std::optional<Pipeline> costliest;
  for (const Loop& loop : loops_of(workload)) {
    if (costliest && costliest->loop.instructions >= loop.instructions) continue;
    if (std::optional<Pipeline> pipeline = pipeline_of(workload, loop)) costliest = std::move(pipeline);
  }
  if (!costliest || blocks_per_sm_with_stages(where, *costliest, 1) == 0) return {};
  return {{.source = workload.lines[costliest->line],
           .extent = costliest->loop.instructions / executed(workload),
           .what_if = [&where, pipeline = *costliest](
                          Workload& changed) { add_stages(where, pipeline, best_stages(where, pipeline), changed); },
           .describe = [&where, pipeline = *costliest] { return few_stages_finding(where, pipeline); }}};
}

}  // namespace warpwhy::rules
