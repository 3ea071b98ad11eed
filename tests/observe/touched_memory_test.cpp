#include "observe/trace/touched_memory.h"

#include <gtest/gtest.h>

#include <bit>

#include "sim/exec/patterns.h"

namespace warpwhy::observe {
namespace {

using record::Granule;

constexpr uint64_t kStart = uint64_t{1} << 40, kMib = 1 << 20;
constexpr uint32_t kLongestWarp = 5000;

record::LaunchShape shape_of(uint64_t blocks) {
  return {.blocks = blocks, .blocks_per_sm = 1, .sm_count = 1, .threads_per_block = 1};
}

/// Block `b` reads the `b`th line of `bytes`, starting over at their end.
void read_lines(TouchedMemory& touched, uint64_t bytes, uint32_t first_block, uint32_t end_block) {
  std::array<uint64_t, sim::kLanes> addresses{};
  for (uint64_t lane = 0; lane < sim::kLanes; ++lane) addresses[lane] = 4 * lane;
  sim::Pattern pattern;
  sim::learn(sim::Portable{}, pattern, addresses.data(), sim::kAllLanes, 4);
  for (uint32_t block = first_block; block < end_block; ++block) {
    const sim::Visit visit{kStart + uint64_t{block} * 128 % bytes, block,
                           block % 1000 + (block == 77 ? kLongestWarp / 2 : 0)};
    touched.add(0, sim::AccessKind::kLoad, pattern, {&visit, 1});
  }
}

TEST(TouchedMemory, ItsSampleStandsForTheWholeFootprint) {
  constexpr uint32_t kBlocks = 64 * kMib / 128;
  TouchedMemory touched(shape_of(kBlocks));
  read_lines(touched, 32 * kMib, 0, kBlocks);
  const std::vector<Granule> granules = touched.take_granules(kLongestWarp);
  EXPECT_NEAR(static_cast<double>(granules.size()) * touched.scale() * record::kGranuleBytes / kMib, 32, 0.4);
  for (const Granule& granule : granules) ASSERT_EQ(std::popcount(granule.block_epochs), 2);
}

TEST(TouchedMemory, IsTheSameHoweverThreadsShareTheBlocks) {
  constexpr uint32_t kBlocks = 300'000;
  TouchedMemory whole(shape_of(kBlocks));
  read_lines(whole, 32 * kMib, 0, kBlocks);
  const std::vector<Granule> expected = whole.take_granules(kLongestWarp);
  const auto key = [](const Granule& one) {
    return std::tuple(one.index, one.block_epochs, one.instruction_epochs, one.first_read_at);
  };
  // Even halves each keep a finer sample than the whole can.
  for (const uint32_t cut : {0U, 1000U, kBlocks / 2, kBlocks - 1000}) {
    TouchedMemory first(shape_of(kBlocks)), second(shape_of(kBlocks));
    read_lines(first, 32 * kMib, 0, cut);
    read_lines(second, 32 * kMib, cut, kBlocks);
    first.add(second);
    EXPECT_EQ(first.scale(), whole.scale());
    EXPECT_TRUE(std::ranges::equal(first.take_granules(kLongestWarp), expected, {}, key, key)) << cut;
  }
}

TEST(TouchedMemory, AGatherGivesWhatItsLanesDoOneByOne) {
  TouchedMemory at_once(shape_of(1)), in_turn(shape_of(1));
  const auto read = [](TouchedMemory& touched, const uint64_t* addresses, sim::Mask lanes) {
    sim::Pattern pattern;
    sim::learn(sim::Portable{}, pattern, addresses, lanes, 4);
    const sim::Visit visit{addresses[std::countr_zero(lanes)]};
    touched.add(0, sim::AccessKind::kLoad, pattern, {&visit, 1});
  };
  for (uint64_t request = 0; request < 200; ++request) {
    std::array<uint64_t, sim::kLanes> addresses{};
    for (uint64_t lane = 0; lane < sim::kLanes; ++lane)
      addresses[lane] = kStart + (request * sim::kLanes + lane) * 400'012 % (4 * kMib);
    read(at_once, addresses.data(), sim::kAllLanes);
    for (int lane = 0; lane < sim::kLanes; ++lane) read(in_turn, addresses.data(), sim::Mask{1} << lane);
  }
  const auto key = [](const Granule& one) { return std::pair(one.index, one.read_bytes); };
  const std::vector<Granule> expected = in_turn.take_granules(kLongestWarp);
  EXPECT_GT(expected.size(), 100);
  EXPECT_TRUE(std::ranges::equal(at_once.take_granules(kLongestWarp), expected, {}, key, key));
}

TEST(TouchedMemory, ABatchGivesWhatItsVisitsDoOneByOne) {
  std::array<uint64_t, sim::kLanes> addresses{};
  for (uint64_t lane = 0; lane < sim::kLanes; ++lane) addresses[lane] = 124 - 4 * lane;
  sim::Pattern pattern;
  sim::learn(sim::Portable{}, pattern, addresses.data(), sim::kAllLanes, 4);
  std::vector<sim::Visit> visits(1000);
  for (uint32_t block = 0; block < visits.size(); ++block) visits[block] = {kStart + uint64_t{block} * 1004, block};
  TouchedMemory at_once(shape_of(visits.size())), in_turn(shape_of(visits.size()));
  at_once.add(0, sim::AccessKind::kLoad, pattern, visits);
  for (const sim::Visit& visit : visits) in_turn.add(0, sim::AccessKind::kLoad, pattern, {&visit, 1});
  const auto key = [](const Granule& one) { return std::tuple(one.index, one.block_epochs, one.read_bytes); };
  const std::vector<Granule> expected = in_turn.take_granules(kLongestWarp);
  EXPECT_GT(expected.size(), 100);
  EXPECT_TRUE(std::ranges::equal(at_once.take_granules(kLongestWarp), expected, {}, key, key));
}

}  // namespace
}  // namespace warpwhy::observe
