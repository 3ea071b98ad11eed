// Where the other state spaces appear among generic addresses. Global and constant addresses are generic already.
#pragma once

#include <cstdint>

namespace warpwhy::sim {

inline constexpr uint64_t kWindowBytes = uint64_t{1} << 32;
inline constexpr uint64_t kSharedWindow = 0x1f00 * kWindowBytes;
inline constexpr uint64_t kLocalWindow = kSharedWindow + 2 * kWindowBytes;
inline constexpr uint64_t kParameterWindow = kLocalWindow + 2 * kWindowBytes;
inline constexpr uint64_t kCodeWindow = kParameterWindow + 2 * kWindowBytes;

/// As on the card, a block's own shared memory starts after a part that the driver and its libraries keep.
inline constexpr uint32_t kReservedSharedBytes = 1024;

inline constexpr uint32_t kMaxStackBytes = 1 << 20;

inline bool in_window(uint64_t address, uint64_t window) { return address - window < kWindowBytes; }

inline uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

}  // namespace warpwhy::sim
