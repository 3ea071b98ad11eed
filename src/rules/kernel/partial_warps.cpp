// partial-warps: a block's size is no multiple of 32, so its last warp runs with lanes that have no thread.

#include <algorithm>

#include "rules/kernel/launch_shape.h"
#include "rules/kernel/what_if.h"

namespace warpwhy::rules {
namespace {

constexpr double kFullEnough = 0.9, kPlainlyEmpty = 0.75;

void fill_warps(const Case& where, double filled, int threads, record::Workload& workload) {
  // A sector holds the words of this many lanes, so smaller blocks each fetch the same one.
  constexpr double kLanesInASector = 8;
  const double sectors_left = std::min(1.0, static_cast<double>(where.launch.block.count()) / kLanesInASector);
  for (record::CodeNode& node : workload.nodes) node.executions *= filled;
  for (record::SiteTraffic& site : workload.sites) {
    if (!site.is_scattered && sectors_left < 1) {
      site.sectors *= sectors_left;
      site.l2_sectors *= sectors_left;
      site.partial_share = 0;
      site.serial_ns *= site.kind == record::AccessKind::kStore ? filled : 1;
    }
    scale_requests(site, filled);
  }
  regroup(workload, warps_in(workload) * filled, threads / gpu::kWarpSize, blocks_per_sm_with(where, threads));
}

Draft partial_warps_finding(const Case& where, uint64_t lanes, int better) {
  const Dim3& block = where.launch.block;
  Draft finding = finding_with_launch(where);
  finding.message = Phrase("a block of {threads} fills only {busy_lanes} of its {lanes} lanes",
                           as_count(block.count(), "thread"), block.count(), lanes);
  finding.evidence = {
      Phrase("Threads run in warps of 32, and no warp spans two blocks, so {idle_share} of the lanes never work.",
             as_share(1 - ratio(block.count(), lanes)))};
  const Dim3 shape = block.y > 1 ? Dim3{gpu::kWarpSize, static_cast<uint32_t>(better / gpu::kWarpSize)}
                                 : Dim3{static_cast<uint32_t>(better)};
  finding.fix = Phrase(
      "Make the block's size a multiple of 32, such as {advised_block}, with fewer blocks and a bounds check for the "
      "last.{}",
      shape_text(shape), block_size_caveat(where));
  return finding;
}

}  // namespace

std::vector<Candidate> find_partial_warps(const Case& where) {
  const uint64_t threads = where.launch.block.count();
  const uint64_t lanes = (threads + gpu::kWarpSize - 1) / gpu::kWarpSize * gpu::kWarpSize;
  const double filled = ratio(threads, lanes);
  // With an SM for each block, fuller warps would only leave more of the SMs idle.
  const bool blocks_share_sms = where.launch.grid.count() > static_cast<uint64_t>(where.profile.gpu.sm_count);
  if (filled >= kFullEnough || !blocks_share_sms || where.kernel.is_library()) return {};

  const int better = comfortable_block(where);
  Candidate candidate{.source = where.kernel.source, .extent = 1 - filled, .is_always_noted = filled <= kPlainlyEmpty};
  candidate.what_if = [&where, filled, better](record::Workload& workload) {
    fill_warps(where, filled, better, workload);
  };
  candidate.describe = [&where, lanes, better] { return partial_warps_finding(where, lanes, better); };
  candidate.severity_without_model =
      candidate.is_always_noted && was_measured_to_be_long(where) ? Severity::kWarning : Severity::kNote;
  return {candidate};
}

}  // namespace warpwhy::rules
