#include "sim/device_heap.h"

#include <iterator>

#include "sim/address_spaces.h"

namespace warpwhy::sim {

uint64_t DeviceHeap::bytes_with_gap(uint64_t bytes) {
  constexpr uint64_t kAlignment = 16;
  return round_up(bytes, kAlignment) + kAlignment;
}

std::optional<uint64_t> DeviceHeap::find_room(uint64_t from, uint64_t slot_bytes) const {
  for (auto at = pieces_.lower_bound(from); at != pieces_.end() && at->first < from + slot_bytes; ++at) {
    if (!at->second.freed) from = at->first + bytes_with_gap(at->second.bytes);
  }
  return region_.holds(from, slot_bytes) ? std::optional(from) : std::nullopt;
}

uint64_t DeviceHeap::allocate(uint64_t bytes) {
  if (bytes > region_.bytes || bytes >= smallest_refused_) return 0;
  const uint64_t slot_bytes = bytes_with_gap(bytes);
  std::optional<uint64_t> address = find_room(next_, slot_bytes);
  if (!address) address = find_room(region_.address, slot_bytes);
  if (!address) {
    smallest_refused_ = bytes;
    return 0;
  }
  next_ = *address + slot_bytes;
  pieces_.erase(pieces_.lower_bound(*address), pieces_.lower_bound(next_));
  pieces_[*address] = {bytes};
  in_use_ += slot_bytes;
  return *address;
}

bool DeviceHeap::free(uint64_t address) {
  const auto found = pieces_.find(address);
  if (found == pieces_.end() || found->second.freed) return false;
  found->second.freed = true;
  in_use_ -= bytes_with_gap(found->second.bytes);
  smallest_refused_ = ~uint64_t{0};
  return true;
}

Region DeviceHeap::find(uint64_t address) const {
  const auto after = pieces_.upper_bound(address);
  if (after == pieces_.begin()) return {};
  const auto& [start, piece] = *std::prev(after);
  return !piece.freed && address - start < piece.bytes ? Region{start, piece.bytes, region_.at(start)} : Region{};
}

std::optional<Allocation> DeviceHeap::nearest(uint64_t address) const {
  const auto after = pieces_.upper_bound(address);
  if (after == pieces_.begin()) return std::nullopt;
  const auto& [start, piece] = *std::prev(after);
  return Allocation{.region = {start, piece.bytes, region_.at(start)},
                    .kind = MemoryKind::kVariable,
                    .name = "a kernel's malloc",
                    .freed = piece.freed};
}

}  // namespace warpwhy::sim
