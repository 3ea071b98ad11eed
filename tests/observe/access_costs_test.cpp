#include "observe/counters/access_costs.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "sim/exec/patterns.h"

namespace warpwhy::observe {
namespace {

struct Lanes {
  template <class AddressOf>
  Lanes(uint32_t lane_bytes, AddressOf address_of, sim::Mask mask = sim::kAllLanes) {
    std::array<uint64_t, sim::kLanes> addresses{};
    for (uint64_t lane = 0; lane < sim::kLanes; ++lane) addresses[lane] = 4096 + address_of(lane);
    sim::learn(sim::Portable{}, pattern, addresses.data(), mask, lane_bytes);
    base = addresses[std::countr_zero(mask)];
  }
  Request request() const { return {pattern, base, pattern.bytes}; }

  sim::Pattern pattern;
  uint64_t base = 0;
};

std::pair<int, int> figures(Cost cost) { return {cost.actual, cost.ideal}; }

std::pair<int, int> wavefronts(uint32_t bytes, uint64_t stride, uint64_t group) {
  const Lanes lanes(bytes, [&](uint64_t lane) { return lane / group * stride * bytes; });
  return figures(shared_wavefronts(lanes.request(), SameAddress::kPairUp));
}

TEST(AccessCosts, ASectorTakesAsManyTurnsAsItsBusiestAddress) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const auto mask = static_cast<sim::Mask>(round % 2 == 0 ? sim::kAllLanes : random() | 0x100);
    std::map<uint64_t, int> uses;
    std::set<std::pair<uint64_t, int>> turns;
    const auto address_of = [&](uint64_t lane) {
      const uint64_t word = random() % (1 + round % 40) + (round % 3 == 0 ? random() % 2 << 33 : 0);
      if (((mask >> lane) & 1) != 0) turns.emplace(word / 8, uses[word]++);
      return 4 * word;
    };
    const Lanes lanes(4, address_of, mask);
    ASSERT_EQ(std::popcount(first_in_each_turn(lanes.request())), turns.size()) << round;
  }
}

TEST(AccessCosts, SectorsEqualThoseOfASet) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const uint64_t range = uint64_t{1} << (round % 40);
    const auto mask = static_cast<sim::Mask>(round % 2 == 0 ? sim::kAllLanes : random() | 0x100);
    std::set<uint64_t> sectors;
    std::set<uint64_t> words;
    const auto address_of = [&](uint64_t lane) {
      const uint64_t word = random() % range;
      if (((mask >> lane) & 1) != 0) {
        sectors.insert(word / 8);
        words.insert(word);
      }
      return 4 * word;
    };
    const Cost cost = global_sectors(Lanes(4, address_of, mask).request());
    ASSERT_EQ(cost.actual, sectors.size());
    ASSERT_EQ(cost.ideal, (words.size() + 7) / 8);
  }
}

TEST(AccessCosts, SectorsThatAgreeOnlyInTheirLowBitsAreApart) {
  const Lanes lanes(4, [](uint64_t lane) { return lane % 31 << 21; });
  EXPECT_EQ(global_sectors(lanes.request()).actual, 31);
}

TEST(AccessCosts, AnyTwoLanesOfAGatherCanShareASector) {
  for (uint64_t later = 1; later < sim::kLanes; ++later) {
    for (uint64_t earlier = 0; earlier < later; ++earlier) {
      const Lanes lanes(4, [=](uint64_t lane) { return lane == later ? 4096 * earlier + 4 : 4096 * lane; });
      ASSERT_EQ(global_sectors(lanes.request()).actual, 31) << earlier << " and " << later;
    }
  }
}

// As Nsight Compute counted them on an H100.
TEST(AccessCosts, WavefrontsAreTheCards) {
  EXPECT_EQ(wavefronts(4, 1, 1), std::pair(1, 1));
  EXPECT_EQ(wavefronts(4, 2, 1), std::pair(2, 1));
  EXPECT_EQ(wavefronts(4, 32, 1), std::pair(32, 1));
  EXPECT_EQ(wavefronts(4, 1, 32), std::pair(1, 1));
  EXPECT_EQ(wavefronts(8, 1, 1), std::pair(2, 2));
  EXPECT_EQ(wavefronts(8, 2, 1), std::pair(4, 2));
  EXPECT_EQ(wavefronts(8, 1, 2), std::pair(1, 1));
  EXPECT_EQ(wavefronts(16, 1, 1), std::pair(4, 4));
  EXPECT_EQ(wavefronts(16, 2, 1), std::pair(8, 4));
  EXPECT_EQ(wavefronts(16, 1, 32), std::pair(2, 2));
}

TEST(AccessCosts, WideStoresToOneSharedAddressNeedAllTheirPasses) {
  const auto at_zero = [](uint64_t /*lane*/) { return uint64_t{0}; };
  EXPECT_EQ(shared_wavefronts(Lanes(8, at_zero).request(), SameAddress::kShareWord).actual, 2);
  EXPECT_EQ(shared_wavefronts(Lanes(16, at_zero).request(), SameAddress::kShareWord).actual, 4);
}

TEST(AccessCosts, AtomicsAtOneSharedAddressTakeTurns) {
  const Lanes lanes(4, [](uint64_t lane) { return lane % 4 * 4; });
  EXPECT_EQ(shared_wavefronts(lanes.request(), SameAddress::kTakeTurns).actual, 8);
  EXPECT_EQ(shared_wavefronts(lanes.request(), SameAddress::kPairUp).actual, 1);
}

TEST(AccessCosts, LocalMemoryCoalescesWhereLanesUseTheSameIndex) {
  EXPECT_EQ(figures(local_sectors(Lanes(4, [](uint64_t /*lane*/) { return 8; }).request())), std::pair(4, 4));
  EXPECT_EQ(figures(local_sectors(Lanes(4, [](uint64_t lane) { return 4 * lane; }).request())), std::pair(32, 4));
}

}  // namespace
}  // namespace warpwhy::observe
