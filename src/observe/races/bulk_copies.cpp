#include "observe/races/bulk_copies.h"

#include "sim/lanewise.h"

namespace warpwhy::observe {

void BulkCopies::clear() {
  pieces_.clear();
  unfenced_.clear();
}

BulkCopies::Piece& BulkCopies::piece_at(uint64_t address) {
  if (address / kPieceBytes >= pieces_.size()) pieces_.resize(address / kPieceBytes + 1);
  return pieces_[address / kPieceBytes];
}

void BulkCopies::compare(const BlockOrder& order, const Piece& piece, const RaceSide& own, uint64_t address,
                         AgentEvent& known) {
  for (const Copy* copy : {&piece.write, &piece.read}) {
    if (copy->end.count == 0 || copy->end == known || (copy == &piece.read && !own.origin.writes())) continue;
    if (order.knows(own.thread / sim::kLanes, sim::kLaneBit[own.thread % sim::kLanes], copy->end)) {
      if (copy == &piece.write) known = copy->end;
    } else if (!own.origin.is_strong || !origins_[copy->origin].is_strong) {
      log_.add({.cause = record::RaceCause::kPendingBulkCopy}, side_of(*copy), own, sim::Space::kShared, address);
    }
  }
}

void BulkCopies::check(const WarpAccess& access) {
  RaceSide own{origins_[access.origin], access.order.block()};
  AgentEvent known_to_all;
  sim::for_each_lane(access.lanes.mask, [&](int lane) {
    const uint64_t address = access.base + access.lanes.offsets[lane];
    if (address / kPieceBytes >= pieces_.size()) return;
    const Piece& piece = pieces_[address / kPieceBytes];
    const AgentEvent& end = piece.write.end;
    if (end.count != 0 && end != known_to_all && access.order.knows(access.warp, access.lanes.mask, end))
      known_to_all = end;
    AgentEvent known = known_to_all;
    own.thread = access.warp * sim::kLanes + lane;
    compare(access.order, piece, own, address, known);
  });
}

void BulkCopies::add(const BlockOrder& order, const Copy& copy, uint32_t address, uint32_t bytes) {
  const RaceSide own = side_of(copy);
  AgentEvent known;
  piece_at(address + bytes - 1);
  for (uint32_t at = address; at < address + bytes; at += kPieceBytes) {
    Piece& piece = piece_at(at);
    compare(order, piece, own, at, known);
    if (!own.origin.writes() && piece.store.is_there) {
      log_.add({.cause = record::RaceCause::kMissingProxyFence},
               {origins_[piece.store.origin], copy.block, piece.store.thread}, own, sim::Space::kShared, at);
    }
    if (own.origin.writes()) piece = {};
    (own.origin.writes() ? piece.write : piece.read) = copy;
  }
}

void BulkCopies::note_store(const WarpAccess& access, bool is_async) {
  sim::for_each_lane(access.lanes.mask, [&](int lane) {
    const auto address = static_cast<uint32_t>(access.base + access.lanes.offsets[lane]);
    UnfencedStore& store = piece_at(address).store;
    if (!store.is_there) unfenced_.push_back(address);
    store = {true, is_async, static_cast<uint16_t>(access.warp * sim::kLanes + lane), access.origin,
             access.order.now()};
  });
  // A copy that overwrites a store leaves its address in the list.
  if (unfenced_.size() <= 2 * pieces_.size()) return;
  unfenced_.clear();
  for (uint32_t index = 0; index < pieces_.size(); ++index) {
    if (pieces_[index].store.is_there) unfenced_.push_back(index * kPieceBytes);
  }
}

void BulkCopies::check_fenced(const WarpAccess& access) {
  sim::for_each_lane(unfenced_.empty() ? 0 : access.lanes.mask, [&](int lane) {
    const uint64_t address = access.base + access.lanes.offsets[lane];
    const UnfencedStore& store = piece_at(address).store;
    if (!store.is_there || store.is_async) return;
    const uint32_t block = access.order.block();
    log_.add({.cause = record::RaceCause::kUnfencedOperand}, {origins_[store.origin], block, store.thread},
             {origins_[access.origin], block, access.warp * sim::kLanes + lane}, sim::Space::kShared, address);
  });
}

void BulkCopies::on_proxy_fence(const BlockOrder& order, uint32_t warp, sim::Mask lanes) {
  std::erase_if(unfenced_, [&](uint32_t address) {
    UnfencedStore& store = piece_at(address).store;
    const int lane = store.thread % sim::kLanes;
    const Moment moment{order.block(), static_cast<uint32_t>(store.thread / sim::kLanes), store.time};
    if ((moment.warp == warp && (lanes & sim::kLaneBit[lane]) != 0) || order.follows_all(warp, moment) ||
        order.follows(warp, std::countr_zero(lanes), moment, lane)) {
      store.is_there = false;
    }
    return !store.is_there;
  });
}

void BulkCopies::check_at_exit(const BlockOrder& order) {
  AgentEvent last;
  for (size_t index = 0; index < pieces_.size(); ++index) {
    for (const Copy* copy : {&pieces_[index].write, &pieces_[index].read}) {
      if (copy->end.count == 0 || std::exchange(last, copy->end) == copy->end || order.knows(0, 1, copy->end)) continue;
      log_.add({.cause = record::RaceCause::kExitDuringCopy}, {origins_[copy->origin], order.block(), 0, false},
               side_of(*copy), sim::Space::kShared, index * kPieceBytes);
    }
  }
}

}  // namespace warpwhy::observe
