#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "sim/device_memory.h"

namespace warpwhy::sim {

/// The blocks of kernels' malloc. A gap follows each, and freed addresses are used again as late as possible, so
/// that stray accesses are noticed. Its owner keeps threads apart.
class DeviceHeap {
 public:
  explicit DeviceHeap(Region region) : region_(region), next_(region.address) {}

  const Region& region() const { return region_; }
  /// What a block of this size takes of the heap.
  static uint64_t bytes_with_gap(uint64_t bytes);
  uint64_t bytes_in_use() const { return in_use_; }
  /// 0 if there is no room.
  uint64_t allocate(uint64_t bytes);
  bool free(uint64_t address);

  /// The live block that holds `address`, or an empty region.
  Region find(uint64_t address) const;
  /// The last block, live or freed, that starts at or before `address`.
  std::optional<Allocation> nearest(uint64_t address) const;

 private:
  struct Piece {
    uint64_t bytes = 0;
    bool freed = false;
  };

  std::optional<uint64_t> find_room(uint64_t from, uint64_t slot_bytes) const;

  Region region_;
  std::map<uint64_t, Piece> pieces_;
  uint64_t next_, in_use_ = 0;
  uint64_t smallest_refused_ = ~uint64_t{0};  ///< Since the last free: a full heap is not searched again and again.
};

}  // namespace warpwhy::sim
