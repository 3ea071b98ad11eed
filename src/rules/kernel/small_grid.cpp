// small-grid: the launch has too few blocks to keep every SM busy.

#include <algorithm>
#include <cmath>

#include "model/model.h"
#include "rules/kernel/data_view.h"
#include "rules/kernel/divided_work.h"
#include "rules/kernel/launch_shape.h"
#include "rules/kernel/loops.h"
#include "source/saved_text.h"
#include "source/syntax.h"

namespace warpwhy::rules {
namespace {

bool reads_grid_size(const Case& where) {
  const source::Syntax kernel(source::kernel_text(where.profile, where.kernel));
  return std::ranges::any_of(kernel.nodes(), [](const source::Node& node) { return node.text == "gridDim"; });
}

using record::Workload;

/// A grid is small if it gives an SM no more than this share of its warps, or keeps less of the SMs busy to the end.
constexpr double kFewWarpsShare = 0.25, kEvenSpread = 0.75;
/// Work seldom divides evenly into only a few more parts.
constexpr double kLeastGrowth = 1.25;

struct GridPlan {
  enum class Way : uint8_t { kMoreBlocks, kSmallerBlocks, kDividedWork, kWarpForEachRow };

  Way way = Way::kDividedWork;
  uint64_t blocks = 0;
  int threads = 0;
};

/// Warps that have a scheduler each, or that leave every unit mostly idle, run no faster on an SM of their own.
bool warps_crowd_one_another(const Case& where) {
  constexpr double kBusyShare = 0.5;
  const auto schedulers = static_cast<uint64_t>(where.profile.gpu.schedulers_per_sm);
  if (where.launch.block.count() <= gpu::kWarpSize * schedulers) return false;
  const std::optional<record::Prediction>& prediction = where.execution.prediction;
  return !prediction || std::ranges::any_of(prediction->bounds, [&](const record::Bound& bound) {
    return bound.limit != record::Limit::kLatency && bound.time_ns >= kBusyShare * prediction->time_ns;
  });
}

/// Whether most requests come from loops in which each thread goes along a long row of its own.
bool threads_walk_rows(const Case& where) {
  constexpr double kShortestRow = 2 * gpu::kWarpSize;
  const std::optional<DataView> view = DataView::of(where);
  const record::Counters& totals = where.execution.totals;
  if (!view || totals.barriers > 0 || totals.shared_requests > 0) return false;
  const std::vector<Loop> loops = loops_of(view->workload);
  const double threads = warps_in(view->workload) * gpu::kWarpSize;
  double in_rows = 0;
  for (const Site& site : view->sites) {
    if (site.use.array < 0 || !site.is_regular() || loop_with(loops, site.index) == nullptr) continue;
    const record::ArrayUse& array = where.execution.data.arrays[site.use.array];
    const bool fills_the_gaps = 2 * std::max(array.read_bytes, array.written_bytes) >= threads * site.use.lane_stride;
    if (fills_the_gaps && site.use.lane_stride >= kShortestRow * site.use.bytes_per_lane)
      in_rows += site.traffic.requests;
  }
  // A matrix's rows may each meet a vector that all threads share.
  return 3 * in_rows > static_cast<double>(totals.global_load_requests + totals.global_store_requests);
}

void give_rows_to_warps(const Case& where, const GridPlan& plan, Workload& workload) {
  for (const Candidate& uncoalesced : find_uncoalesced_access(where)) uncoalesced.what_if(workload);
  // The lanes now share what their one thread did around the loops.
  const std::vector<record::SiteTraffic> sites = workload.sites;
  divide_work(workload, workload.blocks * gpu::kWarpSize);
  for (const int site : sites_outside_loops(workload))
    scale_requests(workload.sites[site] = sites[site], gpu::kWarpSize);
  regroup(workload, warps_in(workload), plan.threads / gpu::kWarpSize, blocks_per_sm_with(where, plan.threads));
}

/// Where every block ends with atomics that take turns, more blocks soon cost more than they gain.
GridPlan with_best_size(const Case& where, GridPlan plan) {
  const std::optional<Workload>& workload = where.execution.workload;
  const auto takes_turns = [&](int site) { return workload->sites[site].serial_ns > 0; };
  const bool divides = plan.way == GridPlan::Way::kMoreBlocks || plan.way == GridPlan::Way::kDividedWork;
  if (!divides || !workload || std::ranges::none_of(sites_outside_loops(*workload), takes_turns)) return plan;
  double best_ns = HUGE_VAL;
  for (uint64_t blocks = plan.blocks; blocks > workload->blocks; blocks /= 2) {
    Workload divided = *workload;
    divide_work(divided, blocks);
    const double time_ns = model::predict(divided, where.profile.gpu).time_ns;
    if (time_ns >= best_ns) break;
    best_ns = time_ns;
    plan.blocks = blocks;
  }
  return plan;
}

GridPlan plan_grid(const Case& where, uint64_t room) {
  const uint64_t blocks = where.launch.grid.count();
  const auto threads = static_cast<int>(where.launch.block.count());
  const auto sms = static_cast<uint64_t>(where.profile.gpu.sm_count);
  if (threads_walk_rows(where)) {
    constexpr int kThreads = 256;
    return {GridPlan::Way::kWarpForEachRow, (blocks * threads * gpu::kWarpSize + kThreads - 1) / kThreads, kThreads};
  }
  uint64_t most = room;
  if (const std::optional<Workload>& workload = where.execution.workload) {
    most = std::min(room, static_cast<uint64_t>(static_cast<double>(blocks) * divisible_parts(*workload)));
    if (most / sms * sms > blocks) most = most / sms * sms;
  }
  if (most > blocks && reads_grid_size(where)) return {GridPlan::Way::kMoreBlocks, most, threads};
  const int smaller = comfortable_block(where);
  const bool works_as_a_block = record::block_needs(where.profile, where.launch).shared_bytes > 0;
  if (blocks < sms && smaller < threads && ((warps_crowd_one_another(where) && !works_as_a_block) || most <= blocks)) {
    return {GridPlan::Way::kSmallerBlocks, (blocks * threads + smaller - 1) / smaller, smaller};
  }
  return {GridPlan::Way::kDividedWork, most, threads};
}

Phrase grid_fix(const Case& where, const GridPlan& plan) {
  const Fact blocks = as_count(plan.blocks, "block");
  if (plan.way == GridPlan::Way::kMoreBlocks) {
    return Phrase(
        "Launch {advised_blocks}. The kernel reads gridDim, so it should spread its work over them without any change.",
        blocks);
  }
  if (plan.way == GridPlan::Way::kWarpForEachRow) {
    return Phrase(
        "Give each thread's row to a whole warp, in {advised_blocks} of {advised_threads}: the lanes take neighbouring "
        "elements, step by 32, and combine their results with __shfl_xor_sync. That also coalesces the accesses. If "
        "each step depends on the one before, store the array transposed instead.",
        blocks, plan.threads);
  }
  if (plan.way == GridPlan::Way::kSmallerBlocks) {
    return Phrase("Launch the same threads as {advised_blocks} of {advised_threads}, or give the launch more work.{}",
                  blocks, plan.threads, block_size_caveat(where));
  }
  return Phrase(
      "Share the work out over about {advised_blocks}, with {} for each. Parts that add to the same result do so with "
      "one atomicAdd, after the loop. The gain holds only if the work divides evenly; if "
      "each step depends on the one before, run several problems in one launch instead.",
      blocks, where.execution.totals.barriers > 0 ? "a smaller tile or a part of the loop" : "a part of the loop");
}

Draft small_grid_finding(const Case& where, const GridPlan& plan, uint64_t room) {
  const uint64_t blocks = where.launch.grid.count();
  const auto sms = static_cast<uint64_t>(where.profile.gpu.sm_count);
  const uint64_t threads = where.launch.block.count();
  Draft finding = finding_with_launch(where);
  if (blocks < sms && ratio(blocks, sms) >= kEvenSpread) {
    const uint64_t warps = (threads + gpu::kWarpSize - 1) / gpu::kWarpSize;
    finding.message = Phrase("a grid of {blocks} gives an SM only {warps_per_sm}, with room for {room_per_sm}",
                             as_count(blocks, "block"), as_count(warps, "warp"), room / sms * warps);
  } else if (blocks < sms) {
    finding.message = Phrase("a grid of {blocks} leaves {idle_sms} of the {sms} SMs idle", as_count(blocks, "block"),
                             sms - blocks, sms);
  } else {
    finding.message = Phrase("a grid of {blocks} gives each SM only {blocks_per_sm}, with room for {room_per_sm}",
                             as_count(blocks, "block"), as_ratio(ratio(blocks, sms)), room / sms);
  }
  finding.evidence = {
      Phrase("A block runs on one SM. The launch has {threads}, and the GPU could run {most_threads} of them at once.",
             as_count(blocks * threads, "thread"), as_count(room * threads))};
  finding.fix = grid_fix(where, plan);
  return finding;
}

}  // namespace

std::vector<Candidate> find_small_grid(const Case& where) {
  const gpu::Gpu& gpu = where.profile.gpu;
  const gpu::Occupancy fits = gpu::occupancy(gpu, record::block_needs(where.profile, where.launch));
  const uint64_t blocks = where.launch.grid.count();
  const auto sms = static_cast<uint64_t>(gpu.sm_count);
  const uint64_t room = sms * fits.blocks_per_sm;
  if (blocks == 0 || blocks >= room || where.kernel.is_library()) return {};
  const double spread = ratio(blocks, (blocks + sms - 1) / sms * sms);
  if (ratio(blocks, room) * fits.fraction > kFewWarpsShare && spread >= kEvenSpread) return {};
  const GridPlan plan = plan_grid(where, room);
  if (ratio(plan.blocks, blocks) < kLeastGrowth) return {};

  Candidate candidate{.source = where.kernel.source, .extent = 1 - ratio(blocks, room)};
  candidate.what_if = [&where, plan](Workload& workload) {
    if (plan.way == GridPlan::Way::kWarpForEachRow) return give_rows_to_warps(where, plan, workload);
    if (plan.way != GridPlan::Way::kSmallerBlocks) return divide_work(workload, with_best_size(where, plan).blocks);
    regroup(workload, warps_in(workload), plan.threads / gpu::kWarpSize, blocks_per_sm_with(where, plan.threads));
  };
  candidate.describe = [&where, plan, room] { return small_grid_finding(where, with_best_size(where, plan), room); };
  if (was_measured_to_be_long(where))
    candidate.severity_without_model = spread < kEvenSpread ? Severity::kWarning : Severity::kNote;
  // Where every SM has work that cannot simply be shared out, its warps need more to do at once.
  if (spread >= kEvenSpread && plan.way != GridPlan::Way::kMoreBlocks) candidate.yields_to = {"dependent-chain"};
  return {candidate};
}

}  // namespace warpwhy::rules
