#pragma once

#include <cstddef>
#include <cstdint>

namespace warpwhy::sim {

/// A run of valid device addresses, and where the host keeps their bytes.
struct Region {
  uint64_t address = 0;
  uint64_t bytes = 0;
  std::byte* data = nullptr;  ///< Aligned as `address` is, up to 256 bytes.

  bool holds(uint64_t first, uint64_t count) const {
    return first - address <= bytes && count <= bytes - (first - address);
  }
  std::byte* at(uint64_t device_address) const { return data + (device_address - address); }
};

/// Global memory, as the executor sees it. Called from all of its threads.
class Memory {
 public:
  virtual ~Memory() = default;

  /// The region that holds `address`, or an empty one. It must stay valid until the launch that asked has ended.
  virtual Region find(uint64_t address) = 0;

  /// A kernel's malloc: 0 if there is no room.
  virtual uint64_t allocate_on_heap(uint64_t /*bytes*/) { return 0; }
  /// A kernel's free: false unless a live block of the heap starts at `address`.
  virtual bool free_on_heap(uint64_t /*address*/) { return false; }
};

}  // namespace warpwhy::sim
