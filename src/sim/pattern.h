#pragma once

#include <array>
#include <cstdint>

#include "sim/op.h"

namespace warpwhy::sim {

/// How a warp's addresses lie relative to that of its first active lane. An instruction usually shows the same
/// pattern in warp after warp, so the executor remembers what it worked out from the last one.
struct alignas(64) Pattern {
  /// What holds within each group of 8 lanes, when all 32 are active.
  enum class Layout : uint8_t { kScattered, kContiguous, kBroadcast };

  Mask mask = 0;
  Layout layout = Layout::kScattered;
  bool is_compact = false;  ///< `offsets` holds the same values as `wide_offsets`.
  uint8_t bytes = 0;        ///< That each lane accesses.
  bool is_linear = false;   ///< The whole warp is contiguous, and not only each group.
  uint32_t low_bits = 0;    ///< Of all offsets, or-ed together.
  int64_t lowest = 0;
  uint64_t span = 0;  ///< From the lowest byte to past the highest.
  /// Zero for inactive lanes.
  alignas(64) std::array<int32_t, kLanes> offsets{};
  std::array<int64_t, kLanes> wide_offsets{};
};

}  // namespace warpwhy::sim
