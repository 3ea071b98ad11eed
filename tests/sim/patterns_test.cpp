#include "sim/exec/patterns.h"

#include <gtest/gtest.h>

#include <random>
#include <tuple>

namespace warpwhy::sim {
namespace {

auto fields_of(const Pattern& pattern) {
  return std::tuple(pattern.mask, pattern.layout, pattern.is_compact, pattern.is_linear, pattern.low_bits,
                    pattern.lowest, pattern.span, pattern.offsets, pattern.wide_offsets);
}

TEST(Patterns, GroupsOutOfOrderAreContiguousButNotLinear) {
  for (const uint64_t swapped : {0, 16}) {
    std::array<uint64_t, kLanes> addresses{};
    for (uint64_t lane = 0; lane < kLanes; ++lane) addresses[lane] = 4 * (lane ^ swapped);
    Pattern pattern;
    learn(Portable{}, pattern, addresses.data(), kAllLanes, 4);
    EXPECT_EQ(pattern.layout, Pattern::Layout::kContiguous);
    EXPECT_EQ(pattern.is_linear, swapped == 0);
  }
}

#ifdef WARPWHY_AVX2
TEST(Patterns, TheHostsVectorsLearnWhatPortableCodeDoes) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 4000; ++round) {
    const auto mask = static_cast<Mask>(round % 3 == 0 ? random() | 0x100 : kAllLanes);
    std::array<uint64_t, kLanes> addresses{};
    for (uint64_t& address : addresses) address = (uint64_t{1} << 40) + (random() >> (63 - round % 64));
    Pattern portable, fast;
    learn(Portable{}, portable, addresses.data(), mask, 4);
    learn(Avx2{}, fast, addresses.data(), mask, 4);
    ASSERT_EQ(fields_of(fast), fields_of(portable)) << round;
  }
}
#endif

}  // namespace
}  // namespace warpwhy::sim
