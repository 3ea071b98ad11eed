// tiny-blocks: blocks finish faster than the GPU can start new ones.

#include <algorithm>

#include "rules/kernel/launch_shape.h"
#include "rules/kernel/what_if.h"

namespace warpwhy::rules {

std::vector<Candidate> find_tiny_blocks(const Case& where) {
  // Starting blocks must take this much of the launch's time to be its limit.
  constexpr double kBindingShare = 0.6;
  const std::optional<record::Prediction>& prediction = where.execution.prediction;
  const uint64_t threads = where.launch.block.count();
  const int larger = comfortable_block(where);
  if (!prediction || threads >= static_cast<uint64_t>(larger) || where.kernel.is_library()) return {};
  const auto starts = std::ranges::find_if(prediction->bounds,
                                           [](const auto& bound) { return bound.limit == record::Limit::kBlockStart; });
  if (starts == prediction->bounds.end() || starts->time_ns < kBindingShare * prediction->time_ns) return {};

  Candidate candidate{
      .source = where.kernel.source, .extent = starts->time_ns / prediction->time_ns, .yields_to = {"partial-warps"}};
  candidate.what_if = [&where, larger](record::Workload& workload) {
    regroup(workload, warps_in(workload), larger / gpu::kWarpSize, blocks_per_sm_with(where, larger));
  };
  candidate.describe = [&where, threads, larger, starts_ns = starts->time_ns, time_ns = prediction->time_ns] {
    const uint64_t blocks = where.launch.grid.count();
    Draft finding = finding_with_launch(where);
    finding.message =
        Phrase("blocks of {threads} finish faster than the GPU can start them", as_count(threads, "thread"));
    finding.evidence = {
        Phrase("Just starting {blocks} takes {starting_time} of the launch's {launch_time} (predicted).",
               as_count(blocks, "block"), as_time(starts_ns), as_time(time_ns))};
    finding.fix = Phrase(
        "Launch {advised_blocks} of {advised_threads} threads, or let each block loop over several pieces of the "
        "work.{}",
        as_count((blocks * threads + larger - 1) / larger, "block"), larger, block_size_caveat(where));
    return finding;
  };
  return {candidate};
}

}  // namespace warpwhy::rules
