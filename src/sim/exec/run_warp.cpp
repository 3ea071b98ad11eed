// A warp runs one path at a time: the one in the deepest call, and there the one that is furthest behind. Paths that
// come to the same segment become one. A path that polls lets the others go first, as on GPUs since Volta.
#include <algorithm>
#include <bit>
#include <limits>

#include "sim/exec/scheduling.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

// A wait that reads memory in a way that we cannot tell from work still ends, after this many turns.
constexpr uint32_t kTurnsBeforeYield = 64;
constexpr uint32_t kNoLimit = std::numeric_limits<uint32_t>::max();

bool runs_before(const Path& a, const Path& b) {
  return a.frame->depth != b.frame->depth ? a.frame->depth > b.frame->depth : a.segment < b.segment;
}

/// Where a path runs next, and the segment at which another waits for it.
struct Start {
  Frame* frame = nullptr;
  uint32_t segment = 0;
  Mask lanes = 0;
  uint32_t limit = kNoLimit;
};

/// Takes the next path off the list, with those that are at the same place. No lanes if none is ready.
Start take_path(Warp& warp) {
  const Path* best = nullptr;
  for (const Path& path : warp.paths) {
    if (path.state == Path::State::kReady && (best == nullptr || runs_before(path, *best))) best = &path;
  }
  if (best == nullptr) return {};
  Start start{best->frame, best->segment};
  for (size_t index = warp.paths.size(); index-- > 0;) {
    const Path& path = warp.paths[index];
    if (path.state != Path::State::kReady || path.frame != start.frame) continue;
    if (path.segment != start.segment) {
      start.limit = std::min(start.limit, path.segment);
      continue;
    }
    start.lanes |= path.lanes;
    if (index + 1 < warp.paths.size()) warp.paths[index] = warp.paths.back();
    warp.paths.pop_back();
  }
  return start;
}

/// Puts lanes on the list. Those that go round a loop use up the warp's turn, or yield if they polled in it.
void park(Warp& warp, const Path& from, Mask lanes, uint32_t target) {
  Path& path = warp.add_path(from.frame, target, lanes);
  if (target <= from.segment) {
    const bool has_had_enough = --warp.loop_budget <= 0 && ++warp.pauses % kTurnsBeforeYield == 0;
    if (std::exchange(warp.is_polling, false) || has_had_enough) path.state = Path::State::kYielded;
  }
}

/// At a divergent branch the path keeps the side that is behind, which would be the next to run anyway. Returns false
/// if both sides go back, and are on the list.
[[gnu::always_inline]] inline bool split(Warp& warp, Path& path, const Segment& branch, Mask taken) {
  const uint32_t ahead = std::max(branch.taken, branch.next);
  if (ahead <= path.segment) {
    park(warp, path, taken, branch.taken);
    park(warp, path, path.lanes & ~taken, branch.next);
    return false;
  }
  const Mask behind = branch.taken < branch.next ? taken : path.lanes & ~taken;
  warp.add_path(path.frame, ahead, path.lanes & ~behind);
  path.lanes = behind;
  return true;
}

void take_switch(Warp& warp, const Path& path, const Step& end) {
  const Program& program = warp.core->grid.program;
  const std::vector<uint32_t>& targets = program.switches[program.segments[path.segment].detail];
  const uint32_t* choices = end.in<uint32_t>(0);
  for (Mask rest = path.lanes; rest != 0;) {
    const uint32_t choice = choices[std::countr_zero(rest)];
    if (choice >= targets.size()) {
      fail("a branch goes past the end of its table, at {}", program.describe_position(end.op->instruction));
    }
    Mask lanes = 0;
    for (int lane = 0; lane < kLanes; ++lane) lanes |= static_cast<Mask>(choices[lane] == choice) << lane;
    if (rest == path.lanes && (rest & ~lanes) != 0) ++warp.core->counts.segments[path.segment].divergent;
    park(warp, path, rest & lanes, targets[choice]);
    rest &= ~lanes;
  }
}

/// The usual case of `exit_lanes`: the whole warp ends outside any call, and nothing waits for it.
[[gnu::always_inline]] inline bool ends_alone(Warp& warp, const Path& path) {
  Block& block = *warp.block;
  if (path.lanes != warp.live || path.frame->parent != nullptr || block.has_cluster_arrivals ||
      block.waiting_barriers != 0)
    return false;
  warp.core->give_back(path.frame);
  warp.live = 0;
  --block.live_warps;
  return true;
}

/// The ends of segments that are no plain branches. Returns true if the path goes on with the next segment.
bool take_exit(Warp& warp, const Path& path, Exit exit, const Step& end) {
  if (exit == Exit::kExit && ends_alone(warp, path)) return false;
  switch (exit) {
    case Exit::kBarrier: wait_at_barrier(warp, path, end); break;
    case Exit::kCollective: return meet_at_collective(warp, path, end);
    case Exit::kCall: call_function(warp, path, end); break;
    case Exit::kSwitch: take_switch(warp, path, end); break;
    case Exit::kReturn: return_from_function(warp, path); break;
    default: exit_lanes(warp, path); break;
  }
  return false;
}

[[gnu::noinline]] const Op* run_observed_segment(Warp& warp, const Path& path, const Op* ops) {
  Observers& observers = warp.core->observers;
  const uint32_t tracers = warp.block->tracers;
  const uint32_t eager = observers.ask(tracers | warp.steppers, &Observer::on_segment, warp, path.segment, path.lanes);
  warp.watch = (eager & tracers) != 0 ? warp.watch | watch::kTraced : warp.watch & ~watch::kTraced;
  std::byte* constants = warp.core->constants;
  if (warp.steppers != 0) return step_through(ops, path.frame->registers, constants, path.lanes, warp);
  return ops->run(ops, path.frame->registers, constants, path.lanes, &warp);
}

/// Its arguments are the members of a Start, as reading back a struct that was just written stalls the host.
void run_path(Warp& warp, Frame* frame, uint32_t first_segment, Mask first_lanes, uint32_t limit) {
  Path path{frame, first_segment, first_lanes};
  const Segment* segments = warp.core->segments;
  SegmentCount* counts = warp.core->counts.segments.data();
  std::byte* registers = path.frame->registers;
  std::byte* constants = warp.core->constants;
  const Mask& lanes = path.lanes;
  int lane_count = count_lanes(lanes);
  const uint32_t tracers = warp.block->tracers;
  warp.frame = path.frame;

  while (true) {
    const Segment& segment = segments[path.segment];
    SegmentCount& count = counts[path.segment];
    ++count.warps;
    count.lanes += lane_count;
    const Op* end = __builtin_expect((tracers | warp.steppers) != 0, 0)
                        ? run_observed_segment(warp, path, segment.ops)
                        : segment.ops->run(segment.ops, registers, constants, lanes, &warp);
    if (warp.interrupted_lanes != 0) [[unlikely]]
      end = step_through(end, registers, constants, lanes, warp);
    warp.instructions += segment.instruction_count;

    uint32_t target = segment.next;
    if (segment.exit == Exit::kBranch) {
      const Mask taken = lanes & (*Step{end, registers, constants, lanes, &warp}.in<Mask>(0) ^ end->flags);
      if (taken == lanes) {
        count.taken_lanes += lane_count;
        target = segment.taken;
      } else if (taken != 0) {
        count.taken_lanes += std::popcount(taken);
        ++count.divergent;
        if (!split(warp, path, segment, taken)) return;
        limit = std::min(limit, std::max(segment.taken, segment.next));
        target = std::min(segment.taken, segment.next);
        lane_count = std::popcount(lanes);
      }
    } else if (segment.exit != Exit::kJump) {
      if (!take_exit(warp, path, segment.exit, Step{end, registers, constants, lanes, &warp})) return;
    }

    const bool goes_back = target <= path.segment;
    if (target >= limit || (goes_back && (warp.loop_budget <= 1 || warp.is_polling))) {
      park(warp, path, lanes, target);
      return;
    }
    warp.loop_budget -= static_cast<int>(goes_back);
    path.segment = target;
  }
}

[[gnu::always_inline]] inline void start_warp(Warp& warp) {
  Core& core = *warp.core;
  Frame* frame = core.take_frame(0);
  frame->lanes = warp.live;
  frame->local_end = core.local_bytes;
  frame->stack_bytes = core.stack_bytes;
  if (warp.local.size() < core.local_bytes / 4) warp.local.resize(core.local_bytes / 4);
  warp.has_started = true;
  run_path(warp, frame, core.first_segment, warp.live, kNoLimit);
}

}  // namespace

Pause run_warp(Warp& warp) {
  if (!warp.has_started) start_warp(warp);
  while (warp.live != 0) {
    if (warp.loop_budget <= 0) {
      warp.loop_budget = kLoopTripsInATurn;
      return Pause::kBusy;
    }
    if (const Start start = take_path(warp); start.lanes != 0) {
      run_path(warp, start.frame, start.segment, start.lanes, start.limit);
      continue;
    }
    warp.is_ready = false;
    for (Path& path : warp.paths) {
      if (path.state != Path::State::kYielded) continue;
      path.state = Path::State::kReady;
      warp.is_ready = true;
    }
    return warp.is_ready ? Pause::kPolling : Pause::kBlocked;
  }
  warp.is_ready = false;
  return Pause::kFinished;
}

}  // namespace warpwhy::sim
