// All that there is to a running block and its warps, so that either can be put aside and taken up again.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sim/memory.h"
#include "sim/observer.h"
#include "support/dim3.h"
#include "support/padded_vector.h"

namespace warpwhy::sim {

struct Core;
struct SiteCache;

/// Bytes that vector code can use, for a warp's registers or a block's shared memory.
struct alignas(128) Row {
  std::array<uint32_t, kLanes> lanes;
};

inline size_t rows_for(size_t bytes) { return bytes / sizeof(Row) + 1; }

/// One call of a function, by the lanes that made it together.
struct alignas(kFalseSharingBytes) Frame {
  std::vector<Row> storage;
  std::byte* registers = nullptr;
  Frame* parent = nullptr;
  Frame* next_spare = nullptr;
  uint32_t function = 0;
  uint32_t call_segment = 0;
  uint32_t depth = 0;
  uint32_t local_base = 0, local_end = 0;
  uint64_t stack_bytes = 0;  ///< That it and its callers take on the card.
  Mask lanes = 0;            ///< Those that have not left it.
};

/// Lanes of a warp that are at the same place.
struct Path {
  enum class State : uint8_t { kReady, kYielded, kAtBarrier, kAtCollective, kAtClusterBarrier };

  Frame* frame = nullptr;
  uint32_t segment = 0;  ///< The one to run next or, when waiting, the one at whose end it waits.
  Mask lanes = 0;
  State state = State::kReady;
  const Op* end = nullptr;  ///< When waiting, the op with the operands.
  uint32_t barrier = 0;
};

/// What one polling instruction has seen.
struct Poll {
  /// Returns how often in a row it has seen this result.
  uint32_t repeats_of(uint64_t result) {
    repeats = std::exchange(last, result) == result ? repeats + 1 : 0;
    return repeats;
  }

  /// For a loop that polls several words in turn: how often its results have come round. This is Brent's algorithm.
  uint32_t rounds_at(uint64_t result) {
    if (result == landmark) {
      steps = 0;
      return ++rounds;
    }
    if (++steps > longest_round)
      *this = {.last = last, .landmark = result, .repeats = repeats, .longest_round = 2 * longest_round + 1};
    return 0;
  }

  uint64_t last = 0, landmark = 0;
  uint32_t repeats = 0, rounds = 0, steps = 0, longest_round = 0;
};

/// The slots of a collective's last op.
enum CollectiveSlot : uint8_t { kResult, kPredicateResult, kFirst, kSecond, kThird, kMembers, kCollectiveSlots };
/// The slots of a barrier's last op.
enum BarrierSlot : uint8_t { kBarrierResult, kBarrierId, kBarrierThreads, kBarrierPredicate };
/// The flags of a barrier's last op.
enum class BarrierKind : uint8_t { kSync, kWarpgroup, kArrive, kCount, kAll, kAny, kCluster };

inline constexpr uint32_t kWarpsInGroup = 4;

/// The room for a host thread's next loads from shared memory, which observers hear of in batches.
struct SharedLoadLog {
  bool has_room() const { return next != end; }
  void add(uint32_t site, uint32_t warp, uint64_t base) {
    *next = {static_cast<uint32_t>(base), site * kLanes + warp};
    next += step;
  }

  SharedLoad* next = nullptr;
  SharedLoad* end = nullptr;
  size_t step = 0;  ///< 0 if nobody hears of them, which spares the fast path a branch.
};

struct alignas(kFalseSharingBytes) Warp {
  /// Built in place: copying a Path that was just written field by field stalls the host.
  Path& add_path(Frame* path_frame, uint32_t segment, Mask lanes) {
    Path& path = paths.emplace_back();
    path.frame = path_frame;
    path.segment = segment;
    path.lanes = lanes;
    return path;
  }

  Core* core = nullptr;
  SiteCache* sites = nullptr;
  SharedLoadLog* shared_loads = nullptr;
  Region shared;
  Block* block = nullptr;
  const Row* thread_ids = nullptr;  ///< x, y and z.
  Frame* frame = nullptr;           ///< Of the path that is running.
  uint32_t index = 0;
  // Observers change these two, through exec/observers.h.
  mutable uint32_t watch = 0;
  mutable uint32_t steppers = 0;
  Mask interrupted_lanes = 0;  ///< Of the op at which a segment broke off, to go on in single steps.
  Mask live = 0;
  Mask unguarded = 0;  ///< The mask to go back to after a guarded instruction.
  bool has_started = false;
  bool is_ready = false;
  bool is_polling = false;
  bool has_arrived = false;  ///< At a barrier that has yet to open.
  int32_t loop_budget = 0;
  uint32_t pauses = 0;
  uint64_t instructions = 0;
  uint64_t slept_cycles = 0;
  PaddedVector<Path> paths;  ///< All but the one that is running.
  /// Word `w` of a lane's local memory is `local[w].lanes[lane]`, as on the card.
  std::vector<Row> local;
  std::array<Poll, 16> polls{};
  /// The operands of lanes that wait at a collective, by CollectiveSlot.
  std::unique_ptr<std::array<Row, kCollectiveSlots>> staged;
  Mask cluster_arrivals = 0;  ///< At the cluster's barrier, in a phase that has yet to end.
  int issuing_lane = 0;       ///< Of the bulk copy that is being made.
  /// Its tests of an mbarrier that have failed in a row, with no sign that anything could end the wait.
  uint32_t failed_tests = 0;
  uint32_t tested_mbarrier = 0, testing_instruction = 0;
};

struct Barrier {
  uint32_t arrived_warps = 0;
  uint32_t expected_warps = 0;  ///< 0 for all that have not exited.
  uint32_t true_threads = 0, false_threads = 0;
};

struct alignas(kFalseSharingBytes) Block {
  /// After those that a program can name comes one for each warpgroup.
  static constexpr uint32_t kNamedBarriers = 16, kBarriers = kNamedBarriers + 8;

  uint64_t index = 0;
  Dim3 position;
  uint32_t tracers = 0;  ///< A bit for each observer that traces it.
  uint32_t live_warps = 0;
  uint32_t waiting_barriers = 0;  ///< A bit for each that has arrivals.
  std::vector<Warp> warps;
  std::vector<Row> shared;
  std::array<Barrier, kBarriers> barriers{};
  std::string printed, assertions;
  std::vector<Block*> cluster{this};  ///< By rank.
  uint32_t rank = 0;
  bool has_cluster_arrivals = false;
  std::vector<std::unique_ptr<Block>> followers;  ///< The first block of a cluster owns the others.
};

/// The block whose shared memory an access goes to.
inline const Block& holder_of(const Access& access) {
  return access.remote != nullptr ? *access.remote : *access.warp.block;
}

}  // namespace warpwhy::sim
