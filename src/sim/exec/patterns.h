// Recognising a warp's address pattern, and learning a new one.
#pragma once

#include <cstdint>

#include "sim/lanewise.h"
#include "sim/pattern.h"

namespace warpwhy::sim {

/// The array that addresses of this size are compared with, and so the one that is in the host's cache.
template <class Address>
const auto* offsets_for(const Pattern& pattern) {
  if constexpr (sizeof(Address) == 4) {
    return pattern.offsets.data();
  } else {
    return pattern.wide_offsets.data();
  }
}

/// Whether the active lanes lie around `first` as they did when `pattern` was learnt.
template <class Isa, class Address>
bool repeats(const Pattern& pattern, const Address* addresses, Address first, Mask mask) {
  if (pattern.mask != mask) return false;
  const auto* offsets = offsets_for<Address>(pattern);
  if constexpr (Isa::kVectorLanes == kLanes / 2) return (Isa::lanes_astray(addresses, first, offsets) & mask) == 0;
  if constexpr (Isa::kVectorLanes == kLanes / 4) {
    if (mask == kAllLanes) [[likely]]
      return Isa::none_astray(addresses, first, offsets);
  }
  Address difference = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    difference |= (addresses[lane] - first - offsets[lane]) & lane_select<Address>(mask, lane);
  }
  return difference == 0;
}

/// `bytes` is what each lane accesses.
void learn(Portable isa, Pattern& pattern, const uint32_t* addresses, Mask mask, uint32_t bytes);
void learn(Portable isa, Pattern& pattern, const uint64_t* addresses, Mask mask, uint32_t bytes);
#ifdef WARPWHY_AVX2
void learn(Avx2 isa, Pattern& pattern, const uint32_t* addresses, Mask mask, uint32_t bytes);
void learn(Avx2 isa, Pattern& pattern, const uint64_t* addresses, Mask mask, uint32_t bytes);
#endif

}  // namespace warpwhy::sim
