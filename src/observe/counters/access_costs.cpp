#include "observe/counters/access_costs.h"

#include <algorithm>
#include <array>
#include <bit>

#include "sim/lanewise.h"

namespace warpwhy::observe {
namespace {

using sim::kLanes;
using sim::Mask;
using Keys = std::array<int32_t, kLanes>;

/// Compares all pairs, which has no branches to mispredict. Returns the lanes whose key a lower lane has too.
template <class Key>
Mask repeated_keys(sim::Portable /*isa*/, const std::array<Key, kLanes>& keys) {
  Mask repeated = 0;
  for (int lane = 1; lane < kLanes; ++lane) {
    int32_t seen = 0;
    for (int lower = 0; lower < lane; ++lower) seen |= static_cast<int32_t>(keys[lower] == keys[lane]);
    repeated |= static_cast<Mask>(seen) << lane;
  }
  return repeated;
}

#ifdef WARPWHY_AVX2
[[WARPWHY_AVX2]] Mask repeated_keys(sim::Avx2 /*isa*/, const Keys& keys) {
  using Eight = int32_t __attribute__((vector_size(32), aligned(4)));
  constexpr Eight kLaneInGroup = {0, 1, 2, 3, 4, 5, 6, 7};
  const auto* groups = reinterpret_cast<const Eight*>(keys.data());
  alignas(32) std::array<uint32_t, kLanes> lanes{};
  auto* repeated = reinterpret_cast<Eight*>(lanes.data());
#pragma GCC unroll 32
  for (int lower = 0; lower < kLanes - 1; ++lower) {
    const int own = lower / 8;
    repeated[own] |= (groups[own] == keys[lower]) & (kLaneInGroup > lower % 8);
#pragma GCC unroll 3
    for (int group = own + 1; group < 4; ++group) repeated[group] |= groups[group] == keys[lower];
  }
  return sim::Avx2::top_bits(lanes.data());
}

/// Zero in the halves that equal the same half of one of the `Count` words of `other` from `First` places on. A tree
/// takes less time than a chain.
template <int First, int Count>
[[WARPWHY_AVX512]] __m512i least_difference(__m512i halves, __m512i other) {
  if constexpr (Count == 1) {
    return halves ^ _mm512_maskz_alignr_epi32(UINT16_MAX, other, other, First);
  } else {
    return _mm512_min_epu16(least_difference<First, Count / 2>(halves, other),
                            least_difference<First + Count / 2, Count - Count / 2>(halves, other));
  }
}

/// The low halves of all keys fill one vector, and seldom agree by chance. Half a turn brings all pairs together.
[[WARPWHY_AVX512]] Mask repeated_keys(sim::Avx512 /*isa*/, const Keys& keys) {
  using Words = uint32_t __attribute__((vector_size(64), aligned(4)));
  constexpr int kHalfTurn = kLanes / 4;
  const auto* parts = reinterpret_cast<const Words*>(keys.data());
  const Words both = (parts[0] & UINT16_MAX) | parts[1] << 16;
  const auto low = reinterpret_cast<__m512i>(both), swapped = reinterpret_cast<__m512i>(both << 16 | both >> 16);
  const __m512i least =
      _mm512_min_epu16(least_difference<1, kHalfTurn>(low, low), least_difference<0, kHalfTurn + 1>(low, swapped));
  return _mm512_testn_epi16_mask(least, least) == 0 ? 0 : repeated_keys(sim::Avx2{}, keys);
}
#endif

/// Inactive lanes repeat the first active lane's offset, and so stand in for it when they lie below it.
Mask first_active(const Request& request, Mask repeated) {
  const Mask mask = request.pattern.mask;
  return (~repeated | (mask & -mask)) & mask;
}

uint32_t address_of(const Request& request, int lane) {
  return static_cast<uint32_t>(request.base) + request.pattern.offsets[lane];
}

/// Wide accesses go a half or a quarter of the warp at a time, or twice that when neighbours share an address.
int lanes_in_a_pass(const Request& request, SameAddress same) {
  const int lanes = static_cast<int>(kLineBytes / std::max(request.bytes, 4U));
  if (lanes == kLanes || same == SameAddress::kShareWord) return lanes;
  for (const int distance : {1, 2}) {
    bool all_agree = true;
    sim::for_each_lane(request.pattern.mask, [&](int lane) {
      const int other = lane ^ distance;
      all_agree = all_agree && ((request.pattern.mask & sim::kLaneBit[other]) == 0 ||
                                request.pattern.offsets[lane] == request.pattern.offsets[other]);
    });
    if (all_agree) return 2 * lanes;
  }
  return lanes;
}

Cost cost_of(int actual, int ideal) { return {static_cast<uint8_t>(actual), static_cast<uint8_t>(ideal)}; }

int sectors_for(int lanes, uint32_t bytes) {
  return static_cast<int>((lanes * bytes + kSectorBytes - 1) / kSectorBytes);
}

template <class Isa>
Mask first_in_each(Isa isa, const Request& request, uint32_t granule) {
  const int shift = std::countr_zero(granule);
  const auto phase = static_cast<int32_t>(request.base & (granule - 1));
  if (!request.pattern.is_compact) {
    std::array<int64_t, kLanes> keys;
    for (int lane = 0; lane < kLanes; ++lane) keys[lane] = (request.pattern.wide_offsets[lane] + phase) >> shift;
    return first_active(request, repeated_keys(sim::Portable{}, keys));
  }
  alignas(32) Keys keys;
  for (int lane = 0; lane < kLanes; ++lane) keys[lane] = (request.pattern.offsets[lane] + phase) >> shift;
  return first_active(request, repeated_keys(isa, keys));
}

/// A turn's key is its sector, plus the number of lower lanes at the same address.
template <class Isa, class Key>
Mask first_in_each_turn(Isa isa, const Request& request, const std::array<Key, kLanes>& offsets) {
  std::array<Key, kLanes> keys;
  const auto phase = static_cast<Key>(request.base % kSectorBytes);
  for (int lane = 0; lane < kLanes; ++lane) keys[lane] = (offsets[lane] + phase) & -Key{kSectorBytes};
  sim::for_each_lane(request.pattern.mask, [&](int lower) {
    for (int lane = 0; lane < kLanes; ++lane) keys[lane] += (offsets[lane] == offsets[lower]) & (lane > lower);
  });
  // An inactive lane must hide no turn, and so repeats the first.
  const Key first = keys[std::countr_zero(request.pattern.mask)];
  sim::for_each_lane(~request.pattern.mask, [&](int lane) { keys[lane] = first; });
  return first_active(request, repeated_keys(isa, keys));
}

template <class Isa>
Cost global_sectors(Isa isa, const Request& request) {
  const Mask sectors = first_in_each(isa, request, kSectorBytes);
  const Mask addresses = sectors == request.pattern.mask ? sectors : first_in_each(isa, request, 1);
  return cost_of(std::popcount(sectors), sectors_for(std::popcount(addresses), request.bytes));
}

template <class Isa>
Cost local_sectors(Isa isa, const Request& request) {
  Keys keys;
  for (int lane = 0; lane < kLanes; ++lane) {
    const bool is_active = (request.pattern.mask & sim::kLaneBit[lane]) != 0;
    keys[lane] = is_active ? static_cast<int32_t>(address_of(request, lane) / 4 * 4 + lane / 8) : -1;
  }
  const auto words = static_cast<int>((request.bytes + 3) / 4);
  return cost_of(words * std::popcount(request.pattern.mask & ~repeated_keys(isa, keys)),
                 words * sectors_for(std::popcount(request.pattern.mask), 4));
}

template <class Isa>
Cost shared_wavefronts(Isa isa, const Request& request, SameAddress same) {
  const int word_shift = std::countr_zero(std::max(request.bytes, 4U));
  const int pass_shift = std::countr_zero(static_cast<unsigned>(lanes_in_a_pass(request, same)));
  Keys keys;
  for (int lane = 0; lane < kLanes; ++lane) {
    const auto key = static_cast<int32_t>((address_of(request, lane) >> word_shift) * 8 + (lane >> pass_shift));
    keys[lane] = key | ~sim::lane_select<int32_t>(request.pattern.mask, lane);
  }
  const Mask served =
      request.pattern.mask & (same != SameAddress::kTakeTurns ? ~repeated_keys(isa, keys) : sim::kAllLanes);

  if (word_shift == 2) {
    Mask banks = 0;
    for (int lane = 0; lane < kLanes; ++lane)
      banks |= Mask{1} << (keys[lane] >> 3 & 31) & sim::lane_select<Mask>(served, lane);
    if (served != 0 && std::popcount(banks) == std::popcount(served)) return cost_of(1, 1);
  }
  const uint32_t bank_mask = (kLineBytes >> word_shift) - 1;
  int wavefronts = 0;
  int passes = 0;
  for (int first = 0; first < kLanes; first += 1 << pass_shift) {
    std::array<uint8_t, kLanes> load{};  // For each bank.
    uint8_t deepest = 0;
    sim::for_each_lane(served & (sim::kAllLanes >> (kLanes - (1 << pass_shift))) << first,
                       [&](int lane) { deepest = std::max(deepest, ++load[(keys[lane] >> 3) & bank_mask]); });
    wavefronts += deepest;
    passes += static_cast<int>(deepest > 0);
  }
  return cost_of(wavefronts, passes);
}

}  // namespace

Mask first_in_each(const Request& request, uint32_t granule) {
  return sim::with_host_vectors([&](auto isa) { return first_in_each(isa, request, granule); });
}

Mask first_in_each_turn(const Request& request) {
  const sim::Pattern& pattern = request.pattern;
  if (pattern.span == pattern.bytes) return pattern.mask;
  if (first_in_each(request, 1) == pattern.mask) return first_in_each(request, kSectorBytes);
  if (!pattern.is_compact) return first_in_each_turn(sim::Portable{}, request, pattern.wide_offsets);
  return sim::with_host_vectors([&](auto isa) { return first_in_each_turn(isa, request, pattern.offsets); });
}

Cost global_sectors(const Request& request) {
  const auto count = [&](auto isa) { return global_sectors(isa, request); };
  const bool may_be_apart = request.pattern.span >= uint64_t{kLanes - 1} * kSectorBytes;
  return may_be_apart ? sim::with_widest_vectors(count) : sim::with_host_vectors(count);
}

Cost local_sectors(const Request& request) {
  return sim::with_host_vectors([&](auto isa) { return local_sectors(isa, request); });
}

Cost shared_wavefronts(const Request& request, SameAddress same) {
  return sim::with_host_vectors([&](auto isa) { return shared_wavefronts(isa, request, same); });
}

Cost constant_addresses(const Request& request) {
  return cost_of(std::popcount(first_in_each(request, std::max(request.bytes, 4U))), 1);
}

}  // namespace warpwhy::observe
