#include "sim/exec/patterns.h"

#include <algorithm>
#include <bit>
#include <type_traits>

namespace warpwhy::sim {
namespace {

template <class Offset>
void measure_extent(Pattern& pattern, const std::array<Offset, kLanes>& offsets, uint32_t bytes) {
  Offset lowest = 0;
  Offset highest = 0;
  Offset bits = 0;
  for (const Offset offset : offsets) {
    lowest = std::min(lowest, offset);
    highest = std::max(highest, offset);
    bits |= offset;
  }
  pattern.lowest = lowest;
  pattern.span = std::min(static_cast<uint64_t>(highest) - static_cast<uint64_t>(lowest), uint64_t{1} << 62) + bytes;
  pattern.low_bits = static_cast<uint32_t>(bits);
}

Pattern::Layout find_layout(const Pattern& pattern, uint32_t bytes) {
  const auto step = static_cast<uint32_t>(pattern.offsets[1]);
  if (pattern.mask != kAllLanes || !pattern.is_compact || (step != 0 && step != bytes)) {
    return Pattern::Layout::kScattered;
  }
  uint32_t difference = 0;
  for (int group = 0; group < kLanes; group += 8) {
    const auto first = static_cast<uint32_t>(pattern.offsets[group]);
    for (uint32_t lane = 0; lane < 8; ++lane) difference |= pattern.offsets[group + lane] - first - lane * step;
  }
  if (difference != 0) return Pattern::Layout::kScattered;
  return step == 0 ? Pattern::Layout::kBroadcast : Pattern::Layout::kContiguous;
}

template <class Address>
void learn_pattern(Pattern& pattern, const Address* addresses, Mask mask, uint32_t bytes) {
  const Address first = addresses[std::countr_zero(mask)];
  uint64_t overflow = 0;
#pragma GCC ivdep
  for (int lane = 0; lane < kLanes; ++lane) {
    const auto offset =
        static_cast<std::make_signed_t<Address>>((addresses[lane] - first) & lane_select<Address>(mask, lane));
    pattern.wide_offsets[lane] = offset;
    pattern.offsets[lane] = static_cast<int32_t>(offset);
    // Half the range, so that the difference of two offsets fits as well.
    overflow |= static_cast<uint64_t>(offset) + (uint64_t{1} << 30);
  }
  pattern.mask = mask;
  pattern.bytes = static_cast<uint8_t>(bytes);
  pattern.is_compact = overflow >> 31 == 0;
  if (pattern.is_compact) {
    measure_extent(pattern, pattern.offsets, bytes);
  } else {
    measure_extent(pattern, pattern.wide_offsets, bytes);
  }
  pattern.layout = find_layout(pattern, bytes);
}

}  // namespace

void learn(Portable /*isa*/, Pattern& pattern, const uint32_t* addresses, Mask mask, uint32_t bytes) {
  learn_pattern(pattern, addresses, mask, bytes);
}

void learn(Portable /*isa*/, Pattern& pattern, const uint64_t* addresses, Mask mask, uint32_t bytes) {
  learn_pattern(pattern, addresses, mask, bytes);
}

#ifdef WARPWHY_AVX2
void learn(Avx2 /*isa*/, Pattern& pattern, const uint32_t* addresses, Mask mask, uint32_t bytes) {
  with_avx2([&](Avx2 /*isa*/) { learn_pattern(pattern, addresses, mask, bytes); });
}

void learn(Avx2 /*isa*/, Pattern& pattern, const uint64_t* addresses, Mask mask, uint32_t bytes) {
  with_avx2([&](Avx2 /*isa*/) { learn_pattern(pattern, addresses, mask, bytes); });
}
#endif

}  // namespace warpwhy::sim
