#pragma once

#include <cstdint>
#include <span>

#include "sim/op.h"
#include "sim/pattern.h"
#include "sim/program.h"

namespace warpwhy::sim {

struct Block;

/// Where an access went, whatever its instruction says.
enum class Space : uint8_t { kGlobal, kShared, kLocal, kConstant, kTexture };

/// A lane's access that was dropped.
struct BadAccess {
  Space space = Space::kGlobal;
  bool is_misaligned = false;  ///< Otherwise it is outside any memory.
  int lane = 0;
  uint64_t address = 0;
  uint64_t valid_from = 0, valid_to = 0;  ///< For shared and local memory.
};

/// When an access to global memory came, and where its pattern lay.
struct Visit {
  uint64_t base = 0;
  uint32_t block = 0;
  uint32_t instructions = 0;  ///< That its warp had executed.
};

/// Hears what one host thread executes, a warp at a time. Blocks and warps may interleave.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Returns whether to trace the block: to announce each of its segments, and each access however often it repeats.
  virtual bool on_block_start(const Block& /*block*/) { return false; }
  /// A traced warp's repeats are only counted again once it has executed this many instructions.
  virtual uint64_t tracing_horizon() const { return ~uint64_t{0}; }
  virtual void on_block_end(const Block& /*block*/) {}
  virtual void on_segment(const Warp& /*warp*/, uint32_t /*segment*/, Mask /*lanes*/) {}

  /// Before the access. The lanes' addresses are `base` plus their offsets; for shared and local memory they count
  /// from the start of the block's or the thread's own.
  virtual void on_access(const Warp& /*warp*/, uint32_t /*site*/, Space /*space*/, uint64_t /*base*/,
                         const Pattern& /*pattern*/) {}
  /// Outside traced blocks, an access is only counted if it repeats an announced one: the same site, space and pattern,
  /// and the same `phase`, which is the base modulo 32. This gives the count, some time before the launch ends.
  virtual void on_repeats(uint32_t /*site*/, Space /*space*/, uint32_t /*phase*/, const Pattern& /*pattern*/,
                          uint64_t /*count*/) {}
  /// Every access to global memory or a texture, announced or not, comes here as well, in batches.
  virtual void on_visits(uint32_t /*site*/, const Pattern& /*pattern*/, std::span<const Visit> /*visits*/) {}
  virtual void on_bad_access(const Warp& /*warp*/, uint32_t /*site*/, const BadAccess& /*access*/) {}

  /// All of the warp's remaining lanes have come to the barrier.
  virtual void on_barrier_arrival(const Warp& /*warp*/, uint32_t /*barrier*/) {}
  virtual void on_barrier_opening(const Block& /*block*/, uint32_t /*barrier*/) {}
  virtual void on_warp_sync(const Warp& /*warp*/, Mask /*lanes*/) {}
  virtual void on_fence(const Warp& /*warp*/, Mask /*lanes*/, Scope /*scope*/) {}

  /// An mbarrier is known by its `address` in shared memory. What the lanes did before they arrived comes before
  /// what follows a wait that the phase's end has let pass.
  virtual void on_mbarrier_arrival(const Warp& /*warp*/, Mask /*lanes*/, uint32_t /*address*/) {}
  virtual void on_mbarrier_phase_end(const Block& /*block*/, uint32_t /*address*/) {}
  virtual void on_mbarrier_passed(const Warp& /*warp*/, Mask /*lanes*/, uint32_t /*address*/) {}
};

}  // namespace warpwhy::sim
