// Compares one access of a warp with the records of the sectors that it touches, and adds its own.
//
// For each byte and origin two accesses are kept: the latest, and of those that it does not follow, the one furthest
// from it (in another block, else warp, else lane). Under barriers alone, a later access that races with any of the
// forgotten ones races with one of these two. What is reported is always a pair that nothing ordered.
#pragma once

#include <cstdint>

#include "analysis/races/block_order.h"
#include "analysis/races/footprint.h"
#include "analysis/races/origins.h"
#include "analysis/races/race_log.h"
#include "analysis/races/shadow.h"

namespace warpwhy::analysis {

struct WarpAccess {
  const BlockOrder& order;
  uint32_t warp;
  uint16_t origin;
  sim::Space space;
  uint64_t base;
  const LaneOffsets& lanes;
  bool sees_value = false;  ///< A strong access whose thread uses what it read.
  /// Every other block that has run has ended, and released nothing: no later access can come after theirs.
  bool are_other_blocks_final = false;
  /// For a store, where known: its operands, and the memory as it is before it.
  const sim::Step* store = nullptr;
  sim::Region memory;
};

class AccessCheck {
 public:
  AccessCheck(const WarpAccess& access, const Origins& origins, RecordPool& pool, RaceLog& log)
      : access_(access), origins_(origins), origin_(origins[access.origin]), pool_(pool), log_(log) {}

  Footprint footprint() const { return {access_.warp, access_.base, access_.lanes, origin_.size_bits}; }

  void visit(ShadowSector& sector, const Piece& piece) {
    if (origin_.kind == sim::AccessKind::kStore && piece.who.are_several()) compare_own_lanes(piece);
    const AccessRecord record{piece.bytes, access_.order.block(), access_.order.now(), access_.origin, piece.who};
    if (sector.size == 0 || !meet_earlier(sector, piece)) pool_.append(sector, record);
  }

 private:
  void compare_own_lanes(const Piece& piece);
  /// Returns true if the piece needs no record of its own.
  bool meet_earlier(ShadowSector& sector, const Piece& piece);
  /// Returns the bytes for which the earlier record is no longer needed.
  uint32_t compare(const AccessRecord& earlier, const Piece& piece);
  uint32_t compare_lanes(const AccessRecord& earlier, const Piece& piece, bool is_lockstep);
  void keep_furthest(std::span<AccessRecord> records, uint32_t bytes) const;
  int distance_to(const AccessRecord& earlier) const;

  bool store_alike(int lane, int other_lane) const;
  uint8_t stored_byte(int lane, uint64_t address) const;
  bool stores_same_value(const AccessRecord& earlier, int earlier_lane, int lane, uint64_t address, int bytes) const;

  const WarpAccess& access_;
  const Origins& origins_;
  const Origin origin_;
  RecordPool& pool_;
  RaceLog& log_;
};

}  // namespace warpwhy::analysis
