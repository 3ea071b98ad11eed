#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "sim/address_spaces.h"
#include "sim/exec/mbarrier_state.h"
#include "sim/exec/scheduling.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

// Warps of one block often wait for one another. They get this many rounds before other blocks are brought in.
constexpr int kPollingRounds = 16;

// A wait with a time limit, which sleeps longer after each test, has lasted for seconds by then.
constexpr uint32_t kFailedTestsOfADeadlock = 2048;

std::string describe_mbarrier_wait(const Warp& warp) {
  Mbarrier barrier{};
  std::memcpy(&barrier, warp.shared.at(warp.tested_mbarrier), sizeof barrier);
  const int64_t arrivals = barrier.pending, bytes = barrier.bytes;
  if (barrier.expected == 0) return "wait for an mbarrier that is not initialised";
  std::string lack = arrivals > 0 ? fmt::format("{} of its {} arrivals", arrivals, int64_t{barrier.expected}) : "";
  if (bytes > 0) lack += fmt::format("{}{} expected bytes that no copy brings", lack.empty() ? "" : " and ", bytes);
  return fmt::format("wait for an mbarrier that {}{}{}", lack.empty() ? "" : "lacks " + lack,
                     !lack.empty() && bytes < 0 ? ", and " : "",
                     bytes < 0 ? fmt::format("has had {} bytes more than it expects", -bytes) : "");
}

/// The instruction at which a path is, and what it does there.
std::pair<uint32_t, std::string> describe_path(const Warp& warp, const Path& path) {
  switch (path.state) {
    case Path::State::kAtBarrier: return {path.end->instruction, "wait at a barrier"};
    case Path::State::kAtCollective: return {path.end->instruction, "wait for other lanes of their warp"};
    case Path::State::kAtClusterBarrier: return {path.end->instruction, "wait at their cluster's barrier"};
    default: break;
  }
  if (warp.failed_tests > 1) return {warp.testing_instruction, describe_mbarrier_wait(warp)};
  return {warp.core->grid.program.segments[path.segment].first_instruction, "loop"};
}

struct Round {
  bool any_ran = false, any_polled = false, any_is_busy = false, any_is_live = false;
};

Round run_each_warp(Block& first) {
  Round round;
  Observers& observers = first.warps.front().core->observers;
  for (Block* block : first.cluster) {
    if (observers.running_block != block) observers.report_shared_loads();
    observers.running_block = block;
    for (Warp& warp : block->warps) {
      if (!warp.is_ready) continue;
      const Pause pause = run_warp(warp);
      round.any_ran = true;
      round.any_polled = round.any_polled || pause == Pause::kPolling;
      round.any_is_busy = round.any_is_busy || pause == Pause::kBusy;
    }
    round.any_is_live = round.any_is_live || block->live_warps > 0;
  }
  return round;
}

template <class Test>
bool any_warp(const Block& first, Test test) {
  return std::ranges::any_of(first.cluster, [&](Block* block) { return std::ranges::any_of(block->warps, test); });
}

[[noreturn]] void stop_at_deadlock(const Block& first) {
  fail("kernel {} can make no progress, because its threads wait for one another:\n{}",
       first.warps.front().core->grid.program.functions.front().syntax->name, describe_places(first));
}

}  // namespace

void start_block(Core& core, Block& block, uint64_t index) {
  const Grid& grid = core.grid;
  block.index = index;
  block.position = grid.config.block_position(index);
  block.live_warps = grid.warps_per_block;
  if (std::exchange(block.waiting_barriers, 0) != 0) block.barriers = {};
  block.warps.resize(grid.warps_per_block);

  // Zeroed, so that a kernel which reads it too early gives the same result on any host thread.
  const uint32_t shared_start = grid.program.uses_reserved_shared ? 0 : kReservedSharedBytes;
  const uint32_t shared_bytes = grid.shared_end - shared_start;
  block.shared.resize(rows_for(shared_bytes));
  std::memset(block.shared.data(), 0, shared_bytes);
  const Region shared{shared_start, shared_bytes, reinterpret_cast<std::byte*>(block.shared.data())};

  auto threads_left = static_cast<uint32_t>(grid.config.block.count());
  for (uint32_t at = 0; at < grid.warps_per_block; ++at, threads_left -= kLanes) {
    Warp& warp = block.warps[at];
    warp.core = &core;
    warp.sites = core.sites.data();
    warp.shared_loads = &core.observers.shared_loads;
    warp.shared = shared;
    warp.block = &block;
    warp.index = at;
    warp.thread_ids = grid.thread_ids[at].data();
    warp.watch = watch::kObservers;
    warp.steppers = 0;
    warp.live = threads_left >= kLanes ? kAllLanes : (Mask{1} << threads_left) - 1;
    warp.has_started = warp.is_polling = warp.has_arrived = false;
    warp.is_ready = true;
    warp.loop_budget = kLoopTripsInATurn;
    warp.pauses = warp.failed_tests = 0;
    warp.instructions = warp.slept_cycles = 0;
  }
  block.tracers = core.observers.ask(core.observers.everyone(), &Observer::on_block_start, block);
  if (block.tracers == 0) return;
  for (const Warp& warp : block.warps) warp.watch |= watch::kTraced;
}

Pause run_cluster(Block& first) {
  for (int polling_rounds = 0; polling_rounds < kPollingRounds;) {
    const Round round = run_each_warp(first);
    if (!round.any_is_live) return Pause::kFinished;
    if (!round.any_ran && !any_warp(first, go_on_without_absent_lanes)) stop_at_deadlock(first);
    if (round.any_is_busy) return round.any_polled ? Pause::kPolling : Pause::kBusy;
    polling_rounds += static_cast<int>(round.any_polled);
  }
  // Only its own cluster can change an mbarrier.
  const auto may_go_on = [](const Warp& warp) { return warp.is_ready && warp.failed_tests < kFailedTestsOfADeadlock; };
  const auto is_ready = [](const Warp& warp) { return warp.is_ready; };
  if (any_warp(first, may_go_on) || !any_warp(first, is_ready)) return Pause::kPolling;
  if (first.warps.front().core->grid.abort == Abort::kNone) stop_at_deadlock(first);
  return Pause::kPolling;
}

std::string describe_places(const Block& first) {
  const Program& program = first.warps.front().core->grid.program;
  const uint32_t last = static_cast<uint32_t>(program.instructions.size()) - 1;
  std::string text;
  for (const Block* block : first.cluster) {
    std::map<std::pair<std::string, std::string>, int> threads_at;
    for (const Warp& warp : block->warps) {
      for (const Path& path : warp.paths) {
        const auto [instruction, deed] = describe_path(warp, path);
        threads_at[{program.describe_position(std::min(instruction, last)), deed}] += std::popcount(path.lanes);
      }
    }
    for (const auto& [place, threads] : threads_at) {
      text += fmt::format("{}  {}: {} of block ({}, {}, {}) {}", text.empty() ? "" : "\n", place.first,
                          threads == 1 ? "1 thread" : fmt::format("{} threads", threads), block->position.x,
                          block->position.y, block->position.z, place.second);
    }
  }
  return text;
}

}  // namespace warpwhy::sim
