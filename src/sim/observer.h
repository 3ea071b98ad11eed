// The one way to listen to a launch. Each host thread has its own list of observers, which hear what that thread
// executes, a warp at a time. Blocks and warps may interleave, but a block stays on its thread.
//
// Memory accesses are so many that they come in three forms. Take the cheapest that will do:
//   requests   the first of each kind, and how often it was repeated: enough to count sectors and wavefronts
//   batches    every global access, and every plain shared load, some time after it was made
//   accesses   each one just before it is made, but only where the observer says that it watches
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "sim/op.h"
#include "sim/pattern.h"
#include "sim/program.h"

namespace warpwhy::sim {

struct Block;
struct Frame;
struct Region;

/// Where an access went, whatever its instruction says.
enum class Space : uint8_t { kGlobal, kShared, kLocal, kConstant, kTexture };

/// The lanes' addresses are `base` plus their offsets. For shared and local memory they count from the start of the
/// block's or the thread's own.
struct Access {
  const Warp& warp;
  uint32_t site;
  Space space;
  uint64_t base;
  const Pattern& pattern;
  const Block* remote = nullptr;  ///< The other block of the cluster, or one of several, whose shared memory it is.
};

/// What a bulk copy reads or writes of one block's shared memory, as its `site` says.
struct BulkCopy {
  const Warp& warp;
  int lane;
  uint32_t site;
  const Block& holder;
  uint32_t address, bytes;
  const Block* mbarrier_holder;  ///< Null if the copy is one of its thread's bulk groups.
  uint32_t mbarrier;
};

/// A cluster's barrier is announced as an mbarrier of its first block, at this address where none can lie.
inline constexpr uint32_t kClusterBarrier = 1;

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

/// A plain load from shared memory, with the pattern that its site has when the load is announced.
struct SharedLoad {
  uint32_t base;
  uint32_t site_and_warp;

  uint32_t site() const { return site_and_warp / kLanes; }
  uint32_t warp() const { return site_and_warp % kLanes; }
};

/// Why threads ended before their time. The rest of the launch still runs.
enum class Abort : uint8_t { kNone, kAssert, kTrap, kStackOverflow };

/// What lanes do about their cp.async copies, and about their bulk groups.
enum class CopyWait : uint8_t {
  kCommit,
  kWait,    ///< Until no more groups than the operand are pending.
  kArrive,  ///< The mbarrier at the operand will tell when they have finished.
  kCommitBulk,
  kWaitForBulk,
};

/// The frequent events, which only those hear who ask for them.
enum class Topic : uint8_t { kRequests, kVisits, kSharedLoads, kAccesses, kBarriers, kOrder, kCollectives };
inline constexpr int kTopics = 7;

class Observer {
 public:
  Observer(std::initializer_list<Topic> topics = {Topic::kVisits}) {
    for (const Topic topic : topics) topics_ |= 1U << static_cast<int>(topic);
  }
  virtual ~Observer() = default;

  bool hears(Topic topic) const { return ((topics_ >> static_cast<int>(topic)) & 1) != 0; }

  /// Returns whether to trace the block: to announce its segments, and its repeats but for shared loads and stores.
  virtual bool on_block_start(const Block& /*block*/) { return false; }
  virtual void on_block_end(const Block& /*block*/) {}
  /// Of a traced block or a single-stepped warp. Unless a tracer returns true, the segment's repeats are only counted.
  virtual bool on_segment(const Warp& /*warp*/, uint32_t /*segment*/, Mask /*lanes*/) { return true; }
  /// The lanes of `callee` have entered it; `lanes` are about to leave it.
  virtual void on_call(const Warp& /*warp*/, const Frame& /*callee*/) {}
  virtual void on_return(const Warp& /*warp*/, const Frame& /*callee*/, Mask /*lanes*/) {}
  /// A lane has called malloc, and got this address: 0 if there was no room.
  virtual void on_malloc(const Step& /*step*/, int /*lane*/, uint64_t /*address*/, uint64_t /*bytes*/) {}
  /// A warp is about to give back what a kernel's malloc gave.
  virtual void on_free(const Warp& /*warp*/, uint64_t /*address*/, uint64_t /*bytes*/) {}
  virtual void on_bad_access(const Warp& /*warp*/, uint32_t /*site*/, const BadAccess& /*access*/) {}
  /// `what` is the assertion's text, or the mangled name of the function that found no room on the stack.
  virtual void on_abort(const Warp& /*warp*/, Mask /*lanes*/, uint32_t /*instruction*/, Abort /*reason*/,
                        std::string_view /*what*/) {}

  // Topic::kRequests
  virtual void on_request(const Access& /*request*/) {}
  /// A request is only counted if it repeats an announced one: the same site, space and pattern, and the same `phase`,
  /// which is the base modulo 32. This gives the count, some time before the launch ends.
  virtual void on_repeats(uint32_t /*site*/, Space /*space*/, uint32_t /*phase*/, const Pattern& /*pattern*/,
                          uint64_t /*count*/) {}

  // Topic::kVisits: every access to global memory or a texture.
  virtual void on_visits(uint32_t /*site*/, const Pattern& /*pattern*/, std::span<const Visit> /*visits*/) {}

  // Topic::kSharedLoads
  /// They come before any other access to shared memory, and before any event that orders accesses. With `are_last`,
  /// the next event is the block's end or a barrier for all of its threads.
  virtual void on_shared_loads(const Block& /*block*/, std::span<const SharedLoad> /*loads*/, bool /*are_last*/) {}

  // Topic::kAccesses
  /// Whether to announce each access of the site to this region. Irregular accesses are announced in any case.
  virtual bool watches(uint32_t /*site*/, Space /*space*/, const Region& /*region*/) { return false; }
  virtual void on_access(const Access& /*access*/) {}
  /// The access has been made, or the launch has failed.
  virtual void on_access_done() {}

  // Topic::kBarriers: before the warps that wait there go on.
  virtual void on_barrier_opening(const Block& /*block*/, uint32_t /*barrier*/) {}

  // Topic::kOrder
  /// All of the warp's remaining lanes have come to a barrier that has a thread count.
  virtual void on_barrier_arrival(const Warp& /*warp*/, uint32_t /*barrier*/) {}
  virtual void on_warp_sync(const Warp& /*warp*/, Mask /*lanes*/) {}
  virtual void on_fence(const Warp& /*warp*/, Mask /*lanes*/, Scope /*scope*/) {}
  virtual void on_copy_wait(const Warp& /*warp*/, Mask /*lanes*/, CopyWait /*kind*/, uint32_t /*operand*/) {}
  /// An mbarrier is known by its `address` in the shared memory of its `holder`. What the lanes did before they arrived
  /// comes before what follows a wait that the phase's end has let pass.
  virtual void on_mbarrier_arrival(const Warp& /*warp*/, Mask /*lanes*/, const Block& /*holder*/, uint32_t /*address*/,
                                   uint32_t /*site*/) {}
  virtual void on_mbarrier_phase_end(const Block& /*holder*/, uint32_t /*address*/) {}
  virtual void on_mbarrier_passed(const Warp& /*warp*/, Mask /*lanes*/, const Block& /*holder*/, uint32_t /*address*/,
                                  uint32_t /*site*/) {}
  /// Before its accesses, which are announced as a warp's.
  virtual void on_bulk_copy(const BulkCopy& /*copy*/) {}
  /// Bulk copies will see the ordinary stores to shared memory that come before it.
  virtual void on_proxy_fence(const Warp& /*warp*/, Mask /*lanes*/) {}
  /// The wgmma instructions since the last commit form a group. A wait leaves that many of the latest groups pending.
  virtual void on_product_commit(const Warp& /*warp*/) {}
  virtual void on_product_wait(const Warp& /*warp*/, uint32_t /*groups_left*/) {}

  // Topic::kCollectives: before a shuffle, a vote or the like, whose operands are those of CollectiveSlot.
  virtual void on_collective(const Step& /*step*/) {}

  // For a warp that the observer single-steps (see exec/observers.h). A segment's last op and a guard have no `done`;
  // the op during which the stepping began has nothing else.
  virtual void on_op(const Step& /*step*/, const Operands& /*operands*/) {}
  virtual void on_op_done(const Step& /*step*/, const Operands& /*operands*/) {}
  /// A printf reads these bytes of the lane's local memory.
  virtual void on_printed(const Step& /*step*/, int /*lane*/, uint32_t /*address*/, uint32_t /*bytes*/) {}

 private:
  uint32_t topics_ = 0;
};

}  // namespace warpwhy::sim
