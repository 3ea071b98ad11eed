// Each host thread runs one block or cluster at a time, which keeps its working set small. Only when its blocks poll
// does it bring in more, up to as many as the GPU would hold.
#include "sim/launch.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <string_view>
#include <thread>

#include "sim/address_spaces.h"
#include "sim/exec/scheduling.h"
#include "support/padded_vector.h"

namespace warpwhy::sim {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kTurnLength{100};
constexpr std::chrono::milliseconds kPatience{2};
// Threads that work on neighbouring blocks take lines of the host's caches from each other, so claims are long. They
// shrink toward the end, to let all threads finish together.
constexpr uint64_t kMostBlocksInAClaim = 256, kMostBlocksOfALoneClaim = 16, kClaimsLeftForEach = 16;
constexpr uint64_t kBlocksBetweenClocks = 16;
// A block that waits for one on another host thread rarely waits long.
constexpr int kIdlePassesBeforeMoreBlocks = 8;

// A small launch starts on one host thread. Most are over before another could wake, and so run the same way each time.
constexpr uint64_t kMostThreadsToStartAlone = 4096, kInstructionsAlone = 100'000;

struct alignas(kFalseSharingBytes) Worker {
  std::vector<const Block*> resident_blocks() const {
    std::vector<const Block*> blocks;
    for (const std::unique_ptr<Block>& first : resident)
      blocks.insert(blocks.end(), first->cluster.begin(), first->cluster.end());
    return blocks;
  }

  std::unique_ptr<Core> core;
  PaddedVector<std::unique_ptr<Block>> resident, spare;  ///< The first block of each cluster.
  uint64_t next_block = 0, claim_end = 0;
  int idle_passes = 0;  ///< It outlasts a turn, which may be too short for many passes over many blocks.
  std::atomic<uint64_t> blocks_finished = 0;
  std::atomic<bool> is_busy = false;
  std::map<uint64_t, LaunchOutput> output;
};

uint64_t mix_in(uint64_t hash, const void* data, size_t bytes) {
  return hash * 0x9e37'79b9'7f4a'7c15 + std::hash<std::string_view>{}({static_cast<const char*>(data), bytes});
}

// Neighbours stay together, as they share lines of the caches.
uint64_t spread_out(uint64_t index, uint64_t sampled, uint64_t all) {
  constexpr uint64_t kFewestRuns = 64, kLongestRun = 256;
  if (sampled == 0) return index;
  const uint64_t in_run = index % std::clamp<uint64_t>(sampled / kFewestRuns, 1, kLongestRun);
  const uint64_t first = index - in_run;
  return first * (all / sampled) + first * (all % sampled) / sampled + in_run;
}

std::unique_ptr<Block> make_cluster(uint64_t size) {
  auto first = std::make_unique<Block>();
  for (uint32_t rank = 1; rank < size; ++rank) {
    first->cluster.push_back(first->followers.emplace_back(std::make_unique<Block>()).get());
    first->cluster.back()->rank = rank;
  }
  for (const std::unique_ptr<Block>& follower : first->followers) follower->cluster = first->cluster;
  return first;
}

}  // namespace

Dim3 LaunchConfig::block_position(uint64_t index) const {
  if (only_block) return *only_block;
  const uint64_t size = cluster.count();
  if (size == 1) return grid.position(spread_out(index, sampled_blocks, grid.count()));
  const Dim3 clusters{grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z};
  const Dim3 outer = clusters.position(spread_out(index / size, sampled_blocks / size, clusters.count()));
  const Dim3 inner = cluster.position(index % size);
  return {outer.x * cluster.x + inner.x, outer.y * cluster.y + inner.y, outer.z * cluster.z + inner.z};
}

struct Launch::State {
  State(const Program& program, LaunchConfig config, Memory& memory, ThreadPool& pool, ObserverFactory factory)
      : grid(program, std::move(config), memory),
        threads(pool),
        observe(std::move(factory)),
        block_count(grid.config.block_count()),
        cluster_size(grid.config.cluster.count()),
        workers(grid.config.uses_one_thread ? 1 : std::min<uint64_t>(threads.jobs(), block_count / cluster_size)),
        is_alone(workers.size() > 1 && block_count <= kMostThreadsToStartAlone / grid.config.block.count()) {}

  uint64_t blocks_finished() const {
    uint64_t total = 0;
    for (const Worker& worker : workers) total += worker.blocks_finished.load(std::memory_order_relaxed);
    return total;
  }

  bool any_is_busy() const {
    return std::any_of(workers.begin(), workers.end(), [](const Worker& worker) { return worker.is_busy.load(); });
  }

  bool claim_blocks(Worker& worker) {
    if (unclaimed >= block_count) return false;
    uint64_t most = workers.size() > 1 ? kMostBlocksInAClaim : kMostBlocksOfALoneClaim;
    if (!worker.resident.empty()) {
      const uint64_t finished = blocks_finished(), claimed = unclaimed - finished;
      if (claimed >= grid.config.resident_blocks) return false;
      most = std::min(most, grid.config.resident_blocks - claimed);
    }
    const uint64_t share =
        (block_count - std::min<uint64_t>(unclaimed, block_count)) / (kClaimsLeftForEach * workers.size());
    const uint64_t claim_size = round_up(std::clamp<uint64_t>(share, 1, most), cluster_size);
    const uint64_t first = unclaimed.fetch_add(claim_size);
    if (first >= block_count) return false;
    worker.next_block = first;
    worker.claim_end = std::min(first + claim_size, block_count);
    return true;
  }

  bool bring_in_block(Worker& worker) {
    if (worker.next_block == worker.claim_end && !claim_blocks(worker)) return false;
    if (!worker.core) worker.core = std::make_unique<Core>(grid, observe());
    if (worker.spare.empty()) worker.spare.push_back(make_cluster(cluster_size));
    worker.resident.push_back(std::move(worker.spare.back()));
    worker.spare.pop_back();
    for (Block* block : worker.resident.back()->cluster) start_block(*worker.core, *block, worker.next_block++);
    return true;
  }

  static void retire(Worker& worker, std::unique_ptr<Block> first) {
    for (Block* block : first->cluster) {
      worker.core->observers.tell_all(&Observer::on_block_end, *block);
      if (!block->printed.empty() || !block->assertions.empty()) {
        worker.output[block->index] = {std::exchange(block->printed, {}), std::exchange(block->assertions, {})};
      }
    }
    const uint64_t finished = worker.blocks_finished.load(std::memory_order_relaxed) + first->cluster.size();
    worker.blocks_finished.store(finished, std::memory_order_relaxed);
    worker.spare.push_back(std::move(first));
  }

  /// Returns whether any block got on.
  static bool run_resident_blocks(Worker& worker) {
    bool got_on = false;
    for (std::unique_ptr<Block>& block : worker.resident) {
      const Pause pause = run_cluster(*block);
      worker.core->observers.report_shared_loads(pause == Pause::kFinished);
      got_on = got_on || pause != Pause::kPolling;
      if (pause == Pause::kFinished) retire(worker, std::move(block));
    }
    std::erase(worker.resident, nullptr);
    return got_on;
  }

  bool bring_in_more(Worker& worker) {
    const size_t before = worker.resident.size();
    while (worker.resident.size() < 2 * before && bring_in_block(worker)) {
    }
    return worker.resident.size() > before;
  }

  bool is_turn_over(const Worker& worker, bool is_active, Clock::time_point& last_activity) {
    const Clock::time_point now = Clock::now();
    if (is_active || any_is_busy()) last_activity = now;
    // On a busy host the time can run out before more blocks were even tried, and that is no wait.
    const bool has_tried_all = worker.idle_passes >= kIdlePassesBeforeMoreBlocks;
    if (now >= deadline && !has_tried_all) was_cut_short = true;
    return now >= deadline || (has_tried_all && now - last_activity > kPatience);
  }

  void work(Worker& worker) {
    worker.is_busy = true;
    Clock::time_point last_activity = Clock::now();
    while (!has_failed.load(std::memory_order_relaxed)) {
      if (worker.resident.empty() && !bring_in_block(worker)) break;
      bool is_active = run_resident_blocks(worker);
      if (!is_active && ++worker.idle_passes >= kIdlePassesBeforeMoreBlocks) is_active = bring_in_more(worker);
      worker.is_busy.store(is_active, std::memory_order_relaxed);
      if (is_active) worker.idle_passes = 0;
      if (is_alone && instructions_of(worker) > kInstructionsAlone) break;
      // The clock costs as much as a small block, so now and then is often enough.
      if (worker.resident.empty() && worker.blocks_finished / cluster_size % kBlocksBetweenClocks != 0 &&
          blocks_are_quick(worker))
        continue;
      if (is_turn_over(worker, is_active, last_activity)) break;
      if (!is_active) std::this_thread::yield();
    }
    worker.is_busy = false;
    report_all_repeats(worker);
  }

  static void report_all_repeats(Worker& worker) {
    for (uint32_t site = 0; worker.core && site < worker.core->sites.size(); ++site) worker.core->report_repeats(site);
  }

  uint64_t instructions_of(const Worker& worker) const {
    uint64_t count = 0;
    for (size_t index = 0; index < grid.program.segments.size(); ++index) {
      count += worker.core->counts.segments[index].warps * grid.program.segments[index].instruction_count;
    }
    return count;
  }

  static bool blocks_are_quick(const Worker& worker) { return worker.spare.back()->warps.front().instructions < 1000; }

  uint64_t fingerprint() const {
    uint64_t hash = blocks_finished();
    for (const Worker& worker : workers) {
      for (const Block* block : worker.resident_blocks()) {
        for (const Warp& warp : block->warps) {
          hash = mix_in(hash, warp.local.data(), warp.local.size() * sizeof(Row));
          for (const Path& path : warp.paths) {
            hash = mix_in(hash + path.segment, path.frame->registers, path.frame->storage.size() * sizeof(Row));
          }
        }
      }
    }
    return hash;
  }

  Grid grid;
  ThreadPool& threads;
  ObserverFactory observe;
  uint64_t block_count, cluster_size;
  std::vector<Worker> workers;
  bool is_alone;
  Clock::time_point deadline;
  uint64_t last_fingerprint = 0;
  std::atomic<bool> has_failed = false, was_cut_short = false;
  alignas(kFalseSharingBytes) std::atomic<uint64_t> unclaimed = 0;
};

Launch::Launch(const Program& program, LaunchConfig config, Memory& memory, ThreadPool& threads,
               ObserverFactory observe)
    : state_(std::make_unique<State>(program, std::move(config), memory, threads, std::move(observe))) {}

Launch::~Launch() = default;

Turn Launch::advance() {
  State& state = *state_;
  state.deadline = Clock::now() + kTurnLength;
  state.was_cut_short = false;
  state.threads.run(state.is_alone ? 1 : static_cast<int>(state.workers.size()), [&](int index) {
    try {
      state.work(state.workers[index]);
    } catch (...) {
      state.has_failed = true;
      if (Core* core = state.workers[index].core.get()) core->observers.close_access();
      throw;
    }
  });
  if (state.blocks_finished() == state.block_count) return Turn::kFinished;
  if (std::exchange(state.is_alone, false) || state.was_cut_short) return Turn::kRunning;
  const uint64_t fingerprint = state.fingerprint();
  if (std::exchange(state.last_fingerprint, fingerprint) != fingerprint) return Turn::kWaiting;
  // On a GPU a failed assertion ends the whole launch, and with it those that wait for its thread.
  return state.grid.abort == Abort::kNone ? Turn::kStuck : Turn::kFinished;
}

uint64_t Launch::blocks_finished() const { return state_->blocks_finished(); }

uint64_t Launch::warp_instructions() const {
  uint64_t total = 0;
  for (const Worker& worker : state_->workers) total += worker.core ? state_->instructions_of(worker) : 0;
  return total;
}

std::string Launch::describe_waits() const {
  const Block* first = nullptr;
  size_t count = 0;
  for (const Worker& worker : state_->workers) {
    for (const std::unique_ptr<Block>& block : worker.resident) {
      ++count;
      if (first == nullptr || block->index < first->index) first = block.get();
    }
  }
  if (first == nullptr) return {};
  return describe_places(*first) +
         (count > 1 ? "\n  and " + std::to_string((count - 1) * state_->cluster_size) + " more blocks wait" : "");
}

ExecutionCounts Launch::counts() const {
  const Program& program = state_->grid.program;
  ExecutionCounts total{PaddedVector<SegmentCount>(program.segments.size()),
                        PaddedVector<uint64_t>(program.guards.size())};
  for (const Worker& worker : state_->workers) {
    if (!worker.core) continue;
    const ExecutionCounts& counts = worker.core->counts;
    for (size_t index = 0; index < total.segments.size(); ++index) {
      total.segments[index].warps += counts.segments[index].warps;
      total.segments[index].lanes += counts.segments[index].lanes;
      total.segments[index].divergent += counts.segments[index].divergent;
      total.segments[index].taken_lanes += counts.segments[index].taken_lanes;
    }
    for (size_t index = 0; index < program.guards.size(); ++index) {
      total.guarded_off_lanes[index] += counts.guarded_off_lanes[index];
    }
  }
  return total;
}

Abort Launch::abort() const { return state_->grid.abort; }

LaunchOutput Launch::output() const {
  std::map<uint64_t, LaunchOutput> by_block;
  for (const Worker& worker : state_->workers) {
    by_block.insert(worker.output.begin(), worker.output.end());
    for (const Block* block : worker.resident_blocks()) {
      by_block[block->index] = {block->printed, block->assertions};
    }
  }
  LaunchOutput all;
  for (const auto& [index, output] : by_block) {
    all.printed += output.printed;
    all.assertions += output.assertions;
  }
  return all;
}

}  // namespace warpwhy::sim
