#include "sim/exec/patterns.h"

#include <algorithm>
#include <bit>
#include <type_traits>

namespace warpwhy::sim {
namespace {

/// Half the range of 32 bits, so that the difference of two offsets fits as well.
constexpr int64_t kCompactReach = 1 << 30;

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

void set_layout(Pattern& pattern, uint32_t bytes) {
  pattern.layout = find_layout(pattern, bytes);
  const auto follows = [&](int lane) { return pattern.offsets[lane] == lane * static_cast<int>(bytes); };
  pattern.is_linear = pattern.layout == Pattern::Layout::kContiguous && follows(8) && follows(16) && follows(24);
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
    overflow |= static_cast<uint64_t>(offset) + kCompactReach;
  }
  pattern.mask = mask;
  pattern.bytes = static_cast<uint8_t>(bytes);
  pattern.is_compact = overflow < 2 * kCompactReach;
  if (pattern.is_compact) {
    measure_extent(pattern, pattern.offsets, bytes);
  } else {
    measure_extent(pattern, pattern.wide_offsets, bytes);
  }
  set_layout(pattern, bytes);
}

template <class Isa, class Address>
void learn_with(Isa /*isa*/, Pattern& pattern, const Address* addresses, Mask mask, uint32_t bytes) {
  learn_pattern(pattern, addresses, mask, bytes);
}

#ifdef WARPWHY_AVX2
/// A gather has a new pattern in every warp.
[[WARPWHY_AVX512]] void learn_with(Avx512 /*isa*/, Pattern& pattern, const uint64_t* addresses, Mask mask,
                                   uint32_t bytes) {
  const __m512i first = _mm512_set1_epi64(static_cast<int64_t>(addresses[std::countr_zero(mask)]));
  auto* wide = reinterpret_cast<__m512i*>(pattern.wide_offsets.data());
  __m512i overflow{};
#pragma GCC unroll 4
  for (size_t part = 0; part < 4; ++part) {
    const __m512i offsets = _mm512_maskz_sub_epi64(mask >> 8 * part, _mm512_loadu_si512(addresses + 8 * part), first);
    wide[part] = offsets;
    overflow |= offsets + kCompactReach;
  }
  if (_mm512_test_epi64_mask(overflow, _mm512_set1_epi64(-2 * kCompactReach)) != 0)
    return learn_pattern(pattern, addresses, mask, bytes);
  const __m512i low_words = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
#pragma GCC unroll 2
  for (size_t part = 0; part < 2; ++part) {
    _mm512_store_si512(&pattern.offsets[part * kLanes / 2],
                       _mm512_permutex2var_epi32(wide[2 * part], low_words, wide[2 * part + 1]));
  }
  pattern.mask = mask;
  pattern.bytes = static_cast<uint8_t>(bytes);
  pattern.is_compact = true;
  measure_extent(pattern, pattern.offsets, bytes);
  set_layout(pattern, bytes);
}
#endif

}  // namespace

void learn(Portable /*isa*/, Pattern& pattern, const uint32_t* addresses, Mask mask, uint32_t bytes) {
  learn_pattern(pattern, addresses, mask, bytes);
}

void learn(Portable /*isa*/, Pattern& pattern, const uint64_t* addresses, Mask mask, uint32_t bytes) {
  learn_pattern(pattern, addresses, mask, bytes);
}

#ifdef WARPWHY_AVX2
void learn(Avx2 /*isa*/, Pattern& pattern, const uint32_t* addresses, Mask mask, uint32_t bytes) {
  with_widest_vectors([&](auto isa) { learn_with(isa, pattern, addresses, mask, bytes); });
}

void learn(Avx2 /*isa*/, Pattern& pattern, const uint64_t* addresses, Mask mask, uint32_t bytes) {
  with_widest_vectors([&](auto isa) { learn_with(isa, pattern, addresses, mask, bytes); });
}
#endif

}  // namespace warpwhy::sim
