// The bulk copies that last wrote and read each 16 bytes of a block's shared memory.
//
// No barrier orders such a copy. Its end is an event of an *agent*: the next phase of its mbarrier, or its thread's
// next bulk group. Threads learn of that event by waiting, and pass it on like anything else that they know.
#pragma once

#include <cstdint>
#include <vector>

#include "observe/races/access_check.h"

namespace warpwhy::observe {

class BulkCopies {
 public:
  struct Copy {
    AgentEvent end;  ///< Its count is 0 if there has been no copy.
    uint32_t block = 0;
    uint16_t thread = 0, origin = 0;
  };

  BulkCopies(Origins& origins, RaceLog& log) : origins_(origins), log_(log) {}

  bool empty() const { return pieces_.empty(); }
  void clear();

  /// Reports the copies whose end the lanes do not know of.
  void check(const WarpAccess& access);
  /// The same for a new copy, which also must not read a store that no proxy fence has followed.
  void add(const BlockOrder& order, const Copy& copy, uint32_t address, uint32_t bytes);
  /// For the block's own ordinary stores.
  void note_store(const WarpAccess& access, bool is_async);
  /// For the operands of a wgmma, which takes the same way to shared memory as a copy.
  void check_fenced(const WarpAccess& access);
  void on_proxy_fence(const BlockOrder& order, uint32_t warp, sim::Mask lanes);
  /// Due when `order` has been synchronised after the block's end.
  void check_at_exit(const BlockOrder& order);

 private:
  struct UnfencedStore {
    bool is_there = false, is_async = false;
    uint16_t thread = 0, origin = 0;
    uint32_t time = 0;
  };
  struct Piece {
    Copy write, read;
    UnfencedStore store;
  };
  static constexpr uint32_t kPieceBytes = 16;

  Piece& piece_at(uint64_t address);
  /// `known` is the last event that was found to be known to the thread, which spares most of the look-ups.
  void compare(const BlockOrder& order, const Piece& piece, const RaceSide& own, uint64_t address, AgentEvent& known);
  RaceSide side_of(const Copy& copy) { return {origins_[copy.origin], copy.block, copy.thread}; }

  Origins& origins_;
  RaceLog& log_;
  std::vector<Piece> pieces_;
  std::vector<uint32_t> unfenced_;  ///< The addresses of the pieces that have such a store.
};

}  // namespace warpwhy::observe
