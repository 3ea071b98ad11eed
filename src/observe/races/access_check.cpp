#include "observe/races/access_check.h"

#include <algorithm>

#include "sim/lanewise.h"

namespace warpwhy::observe {
namespace {

Moment moment_of(const AccessRecord& record) { return {record.block, record.who.warp(), record.time}; }

RaceSide side_of(const AccessRecord& record, const Origin& origin, int lane) {
  return {origin, record.block, record.who.warp() * sim::kLanes + lane, !record.is_merged};
}

bool has_only_block_scope(const Origin& one, const Origin& other) {
  return one.is_strong && other.is_strong && (one.is_block_scoped || other.is_block_scoped);
}

RaceNature nature_of(bool is_lockstep, bool lacks_scope) {
  return {is_lockstep ? record::RaceKind::kLockstep : record::RaceKind::kConflict,
          lacks_scope ? record::RaceCause::kBlockScope : record::RaceCause::kUnordered};
}

}  // namespace

/// Several lanes store to the same bytes.
void AccessCheck::compare_own_lanes(const Piece& piece) {
  if (origin_.is_strong && !(origin_.is_volatile && access_.space == sim::Space::kShared)) return;
  if (origin_.is_async) return;  // Its values are not known, and lanes past an edge often all copy the last element.
  const auto [first, last] = piece.who.lanes_at(0);
  const uint64_t address = piece.line + first_byte(piece.bytes);
  int other = last;
  bool are_equal = access_.store != nullptr;
  for (int lane = first + 1; lane <= last && are_equal; ++lane) {
    if ((access_.lanes.mask & sim::kLaneBit[lane]) == 0 || store_alike(first, lane)) continue;
    are_equal = false;
    other = lane;
  }
  const record::RaceKind unequal = origin_.is_strong ? record::RaceKind::kLockstep : record::RaceKind::kConflict;
  log_.add({are_equal ? record::RaceKind::kSameValue : unequal}, own_side(first), own_side(other), access_.space,
           address);
}

bool AccessCheck::meet_earlier(ShadowLine& line, const Piece& piece) {
  AccessRecord* twin = nullptr;
  LineBytes kept_once = 0, kept_twice = 0, kept_for_good = 0;
  bool any_is_empty = false;
  for (AccessRecord& earlier : line.records()) {
    if ((earlier.bytes & piece.bytes) != 0) {
      earlier.bytes &= ~compare(earlier, piece);
      any_is_empty = any_is_empty || earlier.bytes == 0;
      const LineBytes kept = earlier.origin == access_.origin ? earlier.bytes & piece.bytes : 0;
      kept_twice |= kept_once & kept;
      kept_once |= kept;
      if (earlier.time == AccessRecord::kFinal) kept_for_good |= kept;
    }
    if (is_twin(earlier, piece)) twin = &earlier;
  }
  if (kept_twice != 0) keep_furthest(line.records(), kept_twice);
  if (twin != nullptr) twin->bytes |= piece.bytes;
  if (any_is_empty || kept_twice != 0) drop_empty_records(line);
  return twin != nullptr || kept_for_good == piece.bytes;
}

LineBytes AccessCheck::compare(const AccessRecord& earlier, const Piece& piece) {
  const Origin theirs = origins_[earlier.origin];
  const bool is_alike = earlier.origin == access_.origin;
  const bool any_writes = origin_.writes() || theirs.writes();
  if (!any_writes && !is_alike) return 0;

  const bool is_other_block = earlier.block != access_.order.block();
  const bool lacks_scope = is_other_block && has_only_block_scope(origin_, theirs);
  const bool are_strong = origin_.is_strong && theirs.is_strong && !lacks_scope;
  const bool is_lockstep = origin_.is_volatile && theirs.is_volatile && access_.space == sim::Space::kShared &&
                           earlier.who.warp() == access_.warp;
  const bool can_race = any_writes && (!are_strong || is_lockstep);
  const bool are_same_threads = earlier.who == piece.who && !is_other_block;
  if ((are_same_threads && !(can_race && piece.who.are_several())) ||
      access_.order.follows_all(access_.warp, moment_of(earlier))) {
    report_if_stale(earlier, theirs, piece);
    return replaces(earlier) ? piece.bytes : 0;
  }
  if (!theirs.writes() && is_other_block && access_.flags.may_overwrite_what_was_read(earlier.block, earlier.time)) {
    return 0;
  }
  LineBytes done = 0;
  if (can_race) {
    done = compare_lanes(earlier, theirs, piece, nature_of(is_lockstep, lacks_scope));
    report_if_stale(earlier, theirs, piece);
  } else if (is_other_block && relies_on_unfenced_flag(earlier, theirs, piece)) {
    compare_lanes(earlier, theirs, piece, {.needs_flag = true});
  }
  // A thread that has seen a strong write comes after it, fence or none: it may reset the flag that it waited for.
  return are_strong && theirs.writes() && access_.sees_value ? piece.bytes : done;
}

bool AccessCheck::relies_on_unfenced_flag(const AccessRecord& earlier, const Origin& theirs, const Piece& piece) const {
  return origin_.is_volatile && theirs.is_volatile && theirs.writes() && !origin_.writes() &&
         access_.flags.unfenced_flag_of(earlier.block, piece.line + first_byte(earlier.bytes & piece.bytes)) &&
         !access_.flags.polls_on(origin_.line, earlier.block);
}

void AccessCheck::find_cause_of_early_read(uint32_t writer, uint64_t address, RaceNature& nature) const {
  nature.flag = access_.flags.unfenced_flag_of(writer, address);
  if (nature.flag) {
    nature.cause = record::RaceCause::kMissingFence;
  } else if (nature.cause == record::RaceCause::kUnordered && access_.flags.lacks_acquire_from(writer)) {
    nature.cause = record::RaceCause::kMissingAcquire;
  }
}

void AccessCheck::report_if_stale(const AccessRecord& earlier, const Origin& theirs, const Piece& piece) {
  if (!origin_.is_read_only || !theirs.writes()) return;
  const int byte = first_byte(earlier.bytes & piece.bytes);
  log_.add({.cause = record::RaceCause::kReadOnlyLoad}, side_of(earlier, theirs, earlier.who.lanes_at(byte)[0]),
           own_side(piece.who.lanes_at(byte)[0]), access_.space, piece.line + byte);
}

LineBytes AccessCheck::compare_lanes(const AccessRecord& earlier, const Origin& theirs, const Piece& piece,
                                     RaceNature nature) {
  const Moment moment = moment_of(earlier);
  const bool may_follow = access_.order.may_follow_some(access_.warp, moment);
  const bool are_stores = origin_.kind == sim::AccessKind::kStore && theirs.kind == sim::AccessKind::kStore;
  const int size = 1 << std::min(origin_.size_bits, theirs.size_bits);

  LineBytes done = 0;
  for (LineBytes rest = earlier.bytes & piece.bytes; rest != 0;) {
    const int byte = first_byte(rest);
    const LineBytes element = byte_mask(byte, size - byte % size);
    rest &= ~element;
    const std::array<int, 2> lanes = piece.who.lanes_at(byte);
    const std::array<int, 2> earlier_lanes = earlier.who.lanes_at(byte);
    const int pairs = piece.who.are_several() || earlier.who.are_several() ? 4 : 1;
    int pair = 0;
    while (may_follow && pair < pairs &&
           access_.order.follows(access_.warp, lanes[pair / 2], moment, earlier_lanes[pair % 2])) {
      ++pair;
    }
    if (pair == pairs) {
      if (replaces(earlier)) done |= element;
      continue;
    }
    const int lane = lanes[pair / 2], earlier_lane = earlier_lanes[pair % 2];
    const uint64_t address = piece.line + byte;
    RaceNature found = nature;
    if (are_stores && stores_same_value(earlier, earlier_lane, lane, address, size - byte % size)) {
      found.kind = record::RaceKind::kSameValue;
    } else if (are_stores) {
      done |= element;  // Memory holds its value no longer, so no later store could be compared with it.
    } else if (theirs.kind == sim::AccessKind::kStore && !origin_.writes() && distance_to(earlier) > 0) {
      find_cause_of_early_read(earlier.block, address, found);
    }
    if (found.flag || !found.needs_flag)
      log_.add(found, side_of(earlier, theirs, earlier_lane), own_side(lane), access_.space, address);
  }
  return done;
}

int AccessCheck::distance_to(const AccessRecord& earlier) const {
  if (earlier.block != access_.order.block()) return 2;
  return earlier.who.warp() != access_.warp ? 1 : 0;
}

void AccessCheck::keep_furthest(std::span<AccessRecord> records, LineBytes bytes) const {
  std::array<LineBytes, 3> at_distance{};
  for (const AccessRecord& record : records) {
    if (record.origin == access_.origin) at_distance[distance_to(record)] |= record.bytes;
  }
  std::array<LineBytes, 3> taken{at_distance[1] | at_distance[2], at_distance[2], 0};
  for (AccessRecord& record : records) {
    if (record.origin != access_.origin) continue;
    LineBytes& others = taken[distance_to(record)];
    record.bytes &= ~(bytes & others);
    others |= record.bytes;
  }
}

bool AccessCheck::store_alike(int lane, int other_lane) const {
  const sim::Step& store = *access_.store;
  const uint32_t element_bytes = (1U << origin_.size_bits) >> std::countr_zero(store.op->flags);
  for (int element = 0; element < static_cast<int>(store.op->flags); ++element) {
    const uint64_t difference = element_bytes == 8
                                    ? store.in<uint64_t>(element)[lane] ^ store.in<uint64_t>(element)[other_lane]
                                    : store.in<uint32_t>(element)[lane] ^ store.in<uint32_t>(element)[other_lane];
    if (difference << (64 - 8 * element_bytes) != 0) return false;
  }
  return true;
}

uint8_t AccessCheck::stored_byte(int lane, uint64_t address) const {
  const sim::Step& store = *access_.store;
  const uint32_t size = 1U << origin_.size_bits;
  const uint32_t element_bytes = size / store.op->flags;
  const auto offset = static_cast<uint32_t>(address % size);
  const auto* lanes = store.in<uint8_t>(static_cast<int>(offset / element_bytes));
  return lanes[lane * std::max(element_bytes, 4U) + offset % element_bytes];
}

bool AccessCheck::stores_same_value(const AccessRecord& earlier, int earlier_lane, int lane, uint64_t address,
                                    int bytes) const {
  if (access_.store == nullptr) return false;
  // A lower lane of this very instruction has yet to reach memory.
  const LaneOffsets& lanes = access_.lanes;
  const bool is_this_store = earlier.origin == access_.origin && distance_to(earlier) == 0 && earlier_lane < lane &&
                             (lanes.mask & sim::kLaneBit[earlier_lane]) != 0 &&
                             lanes.offsets[earlier_lane] == lanes.offsets[lane];
  for (uint64_t at = address; at < address + bytes; ++at) {
    const uint8_t before = is_this_store ? stored_byte(earlier_lane, at) : static_cast<uint8_t>(*access_.memory.at(at));
    if (before != stored_byte(lane, at)) return false;
  }
  return true;
}

}  // namespace warpwhy::observe
