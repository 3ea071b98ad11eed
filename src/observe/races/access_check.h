// Compares one access of a warp with the records of the lines that it touches, and adds its own.
//
// For each byte and origin two accesses are kept: the latest, and of those that it does not follow, the one furthest
// from it (in another block, else warp, else lane). Under barriers alone, a later access that races with any of the
// forgotten ones races with one of these two. What is reported is always a pair that nothing ordered.
#pragma once

#include <cstdint>

#include "observe/races/block_order.h"
#include "observe/races/flags.h"
#include "observe/races/footprint.h"
#include "observe/races/origins.h"
#include "observe/races/race_log.h"
#include "observe/races/shadow.h"

namespace warpwhy::observe {

struct WarpAccess {
  const BlockOrder& order;
  const BlockFlags& flags;
  uint32_t warp;
  uint16_t origin;
  sim::Space space;
  uint64_t base;
  const LaneOffsets& lanes;
  bool sees_value = false;  ///< A strong access whose thread uses what it read.
  /// For a store, where known: its operands, and the memory as it is before it.
  const sim::Step* store = nullptr;
  sim::Region memory;
};

class AccessCheck {
 public:
  AccessCheck(const WarpAccess& access, Origins& origins, RecordPool& pool, RaceLog& log)
      : access_(access), origins_(origins), origin_(origins[access.origin]), pool_(pool), log_(log) {}

  Footprint footprint() const { return {access_.warp, access_.base, access_.lanes, origin_.size_bits}; }

  void visit(ShadowLine& line, const Piece& piece) {
    if (origin_.kind == sim::AccessKind::kStore && piece.who.are_several()) compare_own_lanes(piece);
    const bool is_untouched = (line.covered & piece.bytes) == 0;
    line.covered |= piece.bytes;
    if (is_untouched && line.size > 0 && is_twin(line.first[line.size - 1], piece)) {
      line.first[line.size - 1].bytes |= piece.bytes;
    } else if (is_untouched || !meet_earlier(line, piece)) {
      AccessRecord& record = pool_.append(line);
      record.bytes = piece.bytes;
      record.block = access_.order.block();
      record.time = access_.order.now();
      record.origin = access_.origin;
      record.who = piece.who;
      record.is_merged = false;
    }
  }

 private:
  bool is_twin(const AccessRecord& earlier, const Piece& piece) const {
    return earlier.origin == access_.origin && earlier.who == piece.who && earlier.time == access_.order.now() &&
           earlier.block == access_.order.block();
  }
  /// For an access that this one follows. Whatever races with one that a plain store follows, races with that store
  /// too.
  bool replaces(const AccessRecord& earlier) const {
    return earlier.origin == access_.origin || (origin_.writes() && !origin_.is_strong);
  }
  void compare_own_lanes(const Piece& piece);
  /// Returns true if the piece needs no record of its own.
  bool meet_earlier(ShadowLine& line, const Piece& piece);
  /// Returns the bytes for which the earlier record is no longer needed.
  LineBytes compare(const AccessRecord& earlier, const Piece& piece);
  LineBytes compare_lanes(const AccessRecord& earlier, const Origin& theirs, const Piece& piece, RaceNature nature);
  bool relies_on_unfenced_flag(const AccessRecord& earlier, const Origin& theirs, const Piece& piece) const;
  void find_cause_of_early_read(uint32_t writer, uint64_t address, RaceNature& nature) const;
  void report_if_stale(const AccessRecord& earlier, const Origin& theirs, const Piece& piece);
  void keep_furthest(std::span<AccessRecord> records, LineBytes bytes) const;
  RaceSide own_side(int lane) const { return {origin_, access_.order.block(), access_.warp * sim::kLanes + lane}; }
  int distance_to(const AccessRecord& earlier) const;

  bool store_alike(int lane, int other_lane) const;
  uint8_t stored_byte(int lane, uint64_t address) const;
  bool stores_same_value(const AccessRecord& earlier, int earlier_lane, int lane, uint64_t address, int bytes) const;

  const WarpAccess& access_;
  Origins& origins_;
  const Origin origin_;
  RecordPool& pool_;
  RaceLog& log_;
};

}  // namespace warpwhy::observe
