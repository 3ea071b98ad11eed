#include "observe/races/shared_shadow.h"

#include <algorithm>
#include <bit>

namespace warpwhy::observe {
namespace {

constexpr size_t kMostNotedAccesses = 1 << 16;
constexpr size_t kMostNotedShapes = 1 << 15;

}  // namespace

SharedShadow::SharedShadow(uint32_t bytes, Origins& origins, RecordPool& pool, RaceLog& log)
    : origins_(origins),
      pool_(pool),
      log_(log),
      lines_(0, bytes),
      slice_bits_(static_cast<int>(std::bit_width(bytes / 64))) {}

uint64_t SharedShadow::slices_of(uint64_t lowest, uint64_t span) const {
  return (~uint64_t{0} << (lowest >> slice_bits_)) & (~uint64_t{0} >> (63 - ((lowest + span - 1) >> slice_bits_)));
}

void SharedShadow::check(const WarpAccess& access, uint32_t site, uint64_t lowest, uint64_t span) {
  const uint64_t slices = slices_of(lowest, span);
  const Origin& origin = origins_[access.origin];
  const bool is_atomic = origin.kind == sim::AccessKind::kAtomic, writes = origin.writes();
  const uint64_t rivals = (writes ? noted_load_slices_ : 0) | (is_atomic ? 0 : noted_atomic_slices_);
  if ((slices & rivals) != 0 || noted_.size() == kMostNotedAccesses || shapes_.size() == kMostNotedShapes)
    record_noted(access.order, access.flags);
  if (!is_atomic) other_than_atomic_slices_ |= slices;
  if (!writes && (slices & written_slices_) == 0) {
    noted_load_slices_ |= slices;
    return note(access, site);
  }
  if (is_atomic && (slices & other_than_atomic_slices_) == 0) {
    noted_atomic_slices_ |= slices;
    return note(access, site);
  }
  // Atomics that overlap are recorded in their order.
  if ((slices & noted_atomic_slices_) != 0) record_noted(access.order, access.flags);
  if (writes) written_slices_ |= slices;
  record(access);
}

void SharedShadow::record_store(const WarpAccess& access) {
  const auto [lowest, highest] = std::minmax_element(access.lanes.offsets.begin(), access.lanes.offsets.end());
  check(access, 0, access.base + *lowest, *highest - *lowest + (1 << origins_[access.origin].size_bits));
}

void SharedShadow::note(const WarpAccess& access, uint32_t site) {
  if (site >= last_shape_of_site_.size()) last_shape_of_site_.resize(site + 1);
  uint32_t& shape = last_shape_of_site_[site];
  const LaneOffsets& lanes = access.lanes;
  if (shape >= shapes_.size() || shapes_[shape] != lanes) {
    if (shapes_.empty() || shapes_.back() != lanes) shapes_.push_back(lanes);
    shape = static_cast<uint32_t>(shapes_.size() - 1);
  }
  noted_.push_back({static_cast<uint32_t>(access.base), shape, static_cast<uint16_t>(access.warp), access.origin,
                    access.sees_value});
}

inline void SharedShadow::visit(AccessCheck& check, const Piece& piece) {
  ShadowLine& line = lines_.at(piece.line);
  if (line.covered == 0) touched_.push_back(&line);
  check.visit(line, piece);
}

void SharedShadow::record_range(const WarpAccess& access, int lane, uint32_t bytes) {
  const bool writes = origins_[access.origin].writes();
  if (writes || noted_atomic_slices_ != 0) record_noted(access.order, access.flags);
  if (writes) written_slices_ |= slices_of(access.base, bytes);
  other_than_atomic_slices_ |= slices_of(access.base, bytes);
  AccessCheck check(access, origins_, pool_, log_);
  for (uint64_t at = access.base, end = at + bytes; at < end;) {
    const auto first = static_cast<uint32_t>(at % kShadowLineBytes);
    const auto count = static_cast<uint32_t>(std::min<uint64_t>(kShadowLineBytes - first, end - at));
    visit(check, {byte_mask(first, count), at - first, {access.warp, lane, lane, false}});
    at += count;
  }
}

void SharedShadow::record(const WarpAccess& access) {
  AccessCheck check(access, origins_, pool_, log_);
  for (const Piece& piece : check.footprint()) visit(check, piece);
}

void SharedShadow::record_noted(const BlockOrder& order, const BlockFlags& flags) {
  for (const NotedAccess& one : noted_) {
    record({order, flags, one.warp, one.origin, sim::Space::kShared, one.base, shapes_[one.shape], one.sees_value});
  }
  noted_.clear();
  shapes_.clear();
  written_slices_ |= noted_atomic_slices_;
  noted_load_slices_ = noted_atomic_slices_ = 0;
}

void SharedShadow::clear() {
  for (ShadowLine* line : touched_) line->covered = line->size = 0;
  touched_.clear();
  noted_.clear();
  shapes_.clear();
  written_slices_ = other_than_atomic_slices_ = noted_load_slices_ = noted_atomic_slices_ = 0;
}

}  // namespace warpwhy::observe
