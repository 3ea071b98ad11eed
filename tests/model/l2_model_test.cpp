#include "model/caches/l2_model.h"

#include <gtest/gtest.h>

namespace warpwhy::model {
namespace {

constexpr uint64_t kStart = uint64_t{1} << 40, kMib = 1 << 20;
constexpr gpu::Timing kL2Of40Mib{.l2_usable_bytes = 40 * kMib, .dram_access_bytes = 64, .l2_first_miss_share = 0.62};

/// A launch that reads the same memory from start to end, `rounds` times over.
double mib_from_dram(L2State& l2, uint64_t mib, uint64_t rounds) {
  constexpr uint64_t kStep = 4096;
  record::LaunchTrace launch{.granule_scale = 1.0 * kStep / record::kGranuleBytes};
  const uint64_t bytes = mib * kMib;
  for (uint64_t at = 0; at < bytes; at += kStep) {
    record::Granule granule{.index = (kStart + at) / record::kGranuleBytes, .read_bytes = ~uint64_t{0}, .reader = 0};
    for (uint64_t round = 0; round < rounds; ++round)
      granule.epochs |= uint64_t{1} << ((round * bytes + at) * record::kEpochs / (rounds * bytes));
    launch.granules.push_back(granule);
  }
  launch.l2 = l2.contents_of(launch.granules);
  L2Change change;
  const std::vector<L2Outcome> outcomes =
      replay_in_l2({std::make_shared<record::KernelShape>(), launch}, {false}, 0, kL2Of40Mib, change);
  l2.note_launch(launch.granules, change, kL2Of40Mib);
  return outcomes[0].read_bytes / kMib;
}

TEST(L2Model, WhatFitsIsReadOnceAndStaysForTheNextLaunch) {
  L2State l2;
  EXPECT_NEAR(mib_from_dram(l2, 8, 3), 8, 0.1);
  EXPECT_EQ(mib_from_dram(l2, 8, 1), 0);
  l2.flush();
  EXPECT_NEAR(mib_from_dram(l2, 8, 1), 8, 0.1);
}

TEST(L2Model, WhatIsFarTooLargeIsReadEveryTime) {
  L2State l2;
  EXPECT_NEAR(mib_from_dram(l2, 64, 2), 128, 2);
  EXPECT_NEAR(mib_from_dram(l2, 64, 1), 64, 2);
}

TEST(L2Model, ACopyLeavesItsBytesInL2) {
  L2State l2;
  l2.note_write(kStart, 4 * kMib, kL2Of40Mib);
  EXPECT_NEAR(mib_from_dram(l2, 8, 1), 4, 0.1);
}

}  // namespace
}  // namespace warpwhy::model
