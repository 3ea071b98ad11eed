// Which accesses happen before which, as seen from the threads of one block.
//
// A block has one logical time, which each of its synchronising events advances, and an access bears the time at which
// it was made. To know a thread at time T is to come after all of its accesses that bear less than T. Barriers and
// __syncwarp, which are nearly all that most kernels use, take a few numbers; the rest takes vector clocks.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "observe/races/vector_clock.h"
#include "sim/program.h"
#include "support/padded_vector.h"

namespace warpwhy::observe {

/// A warp at some time.
struct Moment {
  uint32_t block = 0, warp = 0, time = 0;
};

/// The `count`th event, from 1, of something that is no thread and that no barrier waits for. See bulk_copies.h.
struct AgentEvent {
  uint32_t block = 0, agent = 0, count = 0;

  bool operator==(const AgentEvent&) const = default;
};

/// What threads have learnt from others, and what they would pass on.
struct Knowledge {
  VectorClock known;     ///< Comes before their next access.
  VectorClock observed;  ///< Will be known after their next fence.
  /// What their fences came after, which any later atomic or volatile store releases: to the block, and to all.
  VectorClock fenced_for_block, fenced_for_grid;

  void join(const Knowledge& other);
  bool operator==(const Knowledge&) const = default;
};

class BlockOrder {
 public:
  void start(uint32_t block, uint32_t warps, uint64_t blocks_in_grid, uint32_t agents);

  uint32_t block() const { return block_; }
  uint32_t now() const { return now_; }

  /// Whether all that the earlier warp had done is known to all of `warp`. It may say no where it is not simple.
  bool follows_all(uint32_t warp, const Moment& earlier) const {
    if (earlier.block != block_) return !common_.known.empty() && knows_block(common_.known, earlier);
    return earlier.time < barrier_time_ || (earlier.warp == warp && earlier.time < warps_[warp].sync_time);
  }
  /// Where `follows_all` says no: whether `follows` can say yes for some pair of lanes.
  bool may_follow_some(uint32_t warp, const Moment& earlier) const {
    return has_knowledge_ || (earlier.block == block_ && earlier.warp == warp);
  }
  bool follows(uint32_t warp, int lane, const Moment& earlier, int earlier_lane) const;
  bool knows(uint32_t warp, sim::Mask lanes, const AgentEvent& event) const;
  VectorClock clock_of(const AgentEvent& event) const;

  /// Nothing has been acquired, and no fence made.
  bool is_plain() const { return !has_knowledge_; }
  /// What a store by these lanes releases, by virtue of earlier fences.
  VectorClock fenced(uint32_t warp, sim::Mask lanes, sim::Scope scope) const;
  /// The knowledge of all these lanes together, where `known` includes their own accesses so far.
  Knowledge release(uint32_t warp, sim::Mask lanes);
  void learn(uint32_t warp, sim::Mask lanes, const Knowledge& news);

  void sync_block();
  void sync_warp(uint32_t warp, sim::Mask lanes, sim::Mask live);
  /// Lanes that hand values to one another pass on what they have acquired, but do not order their own accesses.
  void exchange(uint32_t warp, sim::Mask lanes);
  void fence(uint32_t warp, sim::Mask lanes, sim::Scope scope);

 private:
  struct LaneGroup {
    sim::Mask lanes = 0;
    Knowledge knowledge;
  };
  struct WarpOrder {
    uint32_t sync_time = 0;  ///< Of the last __syncwarp of all its lanes.
    /// For each lane, the time at which it knows each other. Empty until only some of them synchronise.
    std::vector<VectorClock::Times> lane_times;
    std::vector<LaneGroup> groups;  ///< Disjoint. They know `common_` as well.
  };

  /// A row for each warp, then one whose first lane stands for the whole block, then a lane for each agent.
  uint64_t row_of(uint64_t block, uint64_t warp) const { return block * rows_of_block_ + warp; }
  uint64_t row_of(const AgentEvent& event) const {
    return row_of(event.block, warps_.size() + 1 + event.agent / sim::kLanes);
  }
  bool knows_block(const VectorClock& clock, const Moment& earlier) const {
    return earlier.time < clock.time_of(row_of(earlier.block, warps_.size()), 0);
  }
  VectorClock::Times times_known_to(const WarpOrder& warp, sim::Mask lanes);

  uint32_t block_ = 0, now_ = 0, barrier_time_ = 0;
  uint64_t rows_of_block_ = 0, row_count_ = 0;
  bool has_knowledge_ = false;
  Knowledge common_;  ///< Of all threads.
  PaddedVector<WarpOrder> warps_;
};

}  // namespace warpwhy::observe
