#include "sim/exec/cluster.h"

#include "sim/exec/core.h"

namespace warpwhy::sim {
namespace {

void pass_cluster_barrier(Warp& warp, Path& path) {
  warp.core->observers.tell_in_order(&Observer::on_mbarrier_passed, warp, path.lanes, *warp.block->cluster.front(),
                                     kClusterBarrier, Op::kNoSite);
  path.segment = warp.core->grid.program.segments[path.segment].next;
  path.state = Path::State::kReady;
  warp.is_ready = true;
}

}  // namespace

void arrive_at_cluster_barrier(Warp& warp, Mask lanes) {
  const std::vector<Block*>& cluster = warp.block->cluster;
  warp.cluster_arrivals |= lanes;
  for (Block* member : cluster) member->has_cluster_arrivals = true;
  warp.core->observers.tell_in_order(&Observer::on_mbarrier_arrival, warp, lanes, *cluster.front(), kClusterBarrier,
                                     Op::kNoSite);
  open_cluster_barrier_if_complete(*warp.block);
}

void wait_at_cluster_barrier(Warp& warp, const Path& path, const Step& end) {
  Path& waiting = warp.add_path(path.frame, path.segment, path.lanes);
  waiting.state = Path::State::kAtClusterBarrier;
  waiting.end = end.op;
  if ((path.lanes & warp.cluster_arrivals) == 0) pass_cluster_barrier(warp, waiting);
}

void open_cluster_barrier_if_complete(Block& block) {
  for (const Block* member : block.cluster) {
    for (const Warp& warp : member->warps) {
      if ((warp.live & ~warp.cluster_arrivals) != 0) return;
    }
  }
  block.warps.front().core->observers.tell_in_order(&Observer::on_mbarrier_phase_end, *block.cluster.front(),
                                                    kClusterBarrier);
  for (Block* member : block.cluster) {
    member->has_cluster_arrivals = false;
    for (Warp& warp : member->warps) {
      warp.cluster_arrivals = 0;
      for (Path& path : warp.paths) {
        if (path.state == Path::State::kAtClusterBarrier) pass_cluster_barrier(warp, path);
      }
    }
  }
}

}  // namespace warpwhy::sim
