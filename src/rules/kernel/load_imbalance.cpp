// load-imbalance: a few warps make far more trips of a loop than the rest, and the launch waits for them.

#include <algorithm>
#include <cmath>

#include "model/warp_path.h"
#include "rules/kernel/data_view.h"
#include "rules/kernel/loops.h"

namespace warpwhy::rules {
namespace {

using record::Workload;

/// The share of the sampled warps that enter the loop. One that all of these pass by is rare work, which counts as 1.
double entering_share(const Workload& workload, const Loop& loop) {
  double entering = 0, all = 0;
  for (const std::vector<uint32_t>& block : workload.sampled_blocks) {
    for (const uint32_t kind : block) entering += workload.warp_kinds[kind][loop.node] > 0 ? 1 : 0;
    all += static_cast<double>(block.size());
  }
  return entering > 0 ? entering / all : 1;
}

bool varies_in_sample(const Workload& workload, const Loop& loop) {
  constexpr double kClearDifference = 1.5, kLeastDifference = 2;
  double fewest = HUGE_VAL, most = 0;
  for (const std::vector<double>& counts : workload.warp_kinds) {
    if (counts[loop.node] > 0) fewest = std::min(fewest, counts[loop.node]);
    most = std::max(most, counts[loop.node]);
  }
  return most >= kClearDifference * fewest && most - fewest >= kLeastDifference;
}

/// The global sites whose trips differ between warps, and are counted out beforehand: iterating until a value settles
/// cannot be shared out. The longest warp's counts may be a guess, so they alone do not show which loop it is.
std::set<int> uneven_sites(const DataView& view, const std::vector<Loop>& loops, const Loop& outer) {
  std::set<int> sites;
  for (const Site& site : view.sites) {
    const Loop* loop = site.use.array >= 0 ? loop_with(loops, site.index) : nullptr;
    if (loop == nullptr || loop->node < outer.node || loop->node >= outer.end) continue;
    const record::Addressing& addressing = site.use.addressing;
    if (addressing.is_ordered) return {};
    // A site speaks only for its own loop. One around it that varies too may run until a value settles.
    const bool varies_alone =
        varies_in_sample(view.workload, *loop) && (loop->node == outer.node || !varies_in_sample(view.workload, outer));
    if (addressing.is_known_ahead && (addressing.has_loaded_bound || varies_alone)) sites.insert(site.index);
  }
  return sites;
}

/// The compiler makes several loops of one: an unrolled one, and another for the trips that are left.
struct LoopWork {
  std::vector<Loop> loops;
  double longest = 0, usual = 0;  ///< The instructions of the longest warp, and of the average one that enters.
  double most_trips = 0;
};

std::map<record::SourceLine, LoopWork> work_by_line(const DataView& view) {
  const Workload& workload = view.workload;
  const std::vector<Loop> loops = loops_of(workload);
  std::map<record::SourceLine, LoopWork> by_line;
  for (const Loop& loop : loops) {
    const std::set<int> sites = loop.is_outermost ? uneven_sites(view, loops, loop) : std::set<int>();
    if (sites.empty()) continue;
    LoopWork& work = by_line[view.busiest_line(sites)];
    work.loops.push_back(loop);
    work.usual += loop.instructions / (warps_in(workload) * entering_share(workload, loop));
    for (uint32_t node = loop.node; node < loop.end; ++node) {
      work.longest += workload.longest_warp[node] * workload.nodes[node].op_count;
      work.most_trips = std::max(work.most_trips, workload.longest_warp[node]);
    }
  }
  return by_line;
}

void even_out(Workload& workload, const Loop& loop) {
  const double busy_warps = warps_in(workload) * entering_share(workload, loop);
  for (uint32_t node = loop.node; node < loop.end; ++node) {
    workload.longest_warp[node] = std::min(workload.longest_warp[node], workload.nodes[node].executions / busy_warps);
  }
  for (std::vector<double>& counts : workload.warp_kinds) {
    if (counts[loop.node] == 0) continue;
    for (uint32_t node = loop.node; node < loop.end; ++node)
      counts[node] = workload.nodes[node].executions / busy_warps;
  }
}

}  // namespace

std::vector<Candidate> find_load_imbalance(const Case& where) {
  constexpr double kLeastImbalance = 1.8, kLeastTrips = 8, kLeastShareOfWarp = 0.3;
  const std::optional<DataView> view = DataView::of(where);
  if (!view) return {};
  const Workload& workload = view->workload;
  // Where the GPU runs many warps one after another, a long one ends while others still have work.
  const double room =
      static_cast<double>(workload.blocks_per_sm) * workload.warps_per_block * where.profile.gpu.sm_count;
  const double longest = model::instructions_in(workload, workload.longest_warp);
  if (longest < executed(workload) / room) return {};
  std::vector<Candidate> candidates;
  for (const auto& [source, work] : work_by_line(*view)) {
    const double extent = (work.longest - work.usual) / longest;
    if (work.longest < kLeastImbalance * work.usual || work.most_trips < kLeastTrips || extent < kLeastShareOfWarp)
      continue;
    Draft finding{
        .message = Phrase("the busiest warp does {imbalance} times the average work in this loop",
                          as_ratio(work.longest / work.usual)),
        .evidence = {Phrase(
            "It runs about {longest} machine instructions here, and the average warp {usual}. The launch "
            "lasts until that warp has finished, while most of the GPU is idle.",
            as_count(std::llround(work.longest)), as_count(std::llround(work.usual)))},
        .fix =
            "Cut the long items into pieces of about the average length, give each piece its own warp or block, and "
            "combine their results with atomics or a second pass. If the lengths rise steadily, as in a triangle, "
            "pair a long item with a short one."};
    Candidate& candidate = candidates.emplace_back(Candidate{.source = source, .extent = extent});
    candidate.what_if = [loops = work.loops](Workload& fixed) {
      for (const Loop& loop : loops) even_out(fixed, loop);
      fixed.imbalance = fixed.tail_factor = 1;
    };
    candidate.describe = [finding] { return finding; };
  }
  return candidates;
}

}  // namespace warpwhy::rules
