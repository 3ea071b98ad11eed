#include "model/caches/l2_model.h"

#include <gtest/gtest.h>

#include "model/caches/sampled_reads.h"

namespace warpwhy::model {
namespace {

constexpr uint64_t kStart = uint64_t{1} << 40, kMib = 1 << 20;
constexpr gpu::Timing kL2Of40Mib{.l2_usable_bytes = 40 * kMib, .dram_access_bytes = 64, .l2_first_miss_share = 0.62};

/// A launch that reads the same memory from start to end, `rounds` times over.
double mib_from_dram(L2State& l2, uint64_t mib, uint64_t rounds) {
  constexpr uint64_t kStep = 4096;
  record::LaunchTrace launch{.shape = {.blocks = 1, .grid_blocks = 1, .blocks_per_sm = 1, .sm_count = 1},
                             .granule_scale = 1.0 * kStep / record::kGranuleBytes};
  const uint64_t bytes = mib * kMib;
  for (uint64_t at = 0; at < bytes; at += kStep) {
    record::Granule granule{
        .index = (kStart + at) / record::kGranuleBytes, .block_epochs = 1, .read_bytes = ~uint64_t{0}, .reader = 0};
    for (uint64_t round = 0; round < rounds; ++round)
      granule.instruction_epochs |= uint64_t{1} << ((round * bytes + at) * record::kEpochs / (rounds * bytes));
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

/// It reads the first `mib`, one part in `apart`.
record::LaunchTrace reading(const record::LaunchShape& shape, uint64_t mib, uint64_t apart, uint64_t epochs) {
  constexpr uint64_t kStep = 4096;
  record::LaunchTrace launch{.shape = shape, .sites = {{}}, .granule_scale = 1.0 * kStep / record::kGranuleBytes};
  for (uint64_t at = 0; at < mib * kMib; at += apart * kStep) {
    launch.granules.push_back({.index = (kStart + at) / record::kGranuleBytes,
                               .block_epochs = epochs,
                               .instruction_epochs = 1,
                               .read_bytes = ~uint64_t{0},
                               .reader = 0});
  }
  launch.l2 = L2State().contents_of(launch.granules);
  return launch;
}

TEST(L2Model, TheBlocksOfAWaveShareTheirMisses) {
  const record::Trace trace{std::make_shared<record::KernelShape>(),
                            reading({.blocks = 400, .blocks_per_sm = 1, .sm_count = 100}, 128, 1, ~uint64_t{0})};
  L2Change change;
  EXPECT_NEAR(replay_in_l2(trace, {false}, 0, kL2Of40Mib, change)[0].read_bytes / kMib, 4 * 128, 1);
}

TEST(L2Model, ABlocksSecondPassMissesIfItsWaveOverflowsL2) {
  const auto mib_read = [](uint64_t waves) {
    record::LaunchTrace launch = reading({.blocks = 100 * waves, .blocks_per_sm = 1, .sm_count = 100}, 512, 1, 1);
    for (size_t at = 0; at < launch.granules.size(); ++at) {
      launch.granules[at].block_epochs = uint64_t{1} << (record::kEpochs * at / launch.granules.size());
      launch.granules[at].instruction_epochs = (uint64_t{1} << 32 | 1) << at % 32;
    }
    L2Change change;
    return replay_in_l2({std::make_shared<record::KernelShape>(), launch}, {false}, 0, kL2Of40Mib, change)[0]
               .read_bytes /
           kMib;
  };
  EXPECT_NEAR(mib_read(8), 2 * 512, 1);
  EXPECT_NEAR(mib_read(32), 512, 1);
}

TEST(L2Model, ASecondWaveMissesWhatTheFirstPushedOut) {
  const record::Trace trace{std::make_shared<record::KernelShape>(),
                            reading({.blocks = 200, .blocks_per_sm = 1, .sm_count = 100}, 128, 1, ~uint64_t{0})};
  L2Change change;
  EXPECT_NEAR(replay_in_l2(trace, {false}, 0, kL2Of40Mib, change)[0].read_bytes / kMib, 2 * 128, 1);
}

TEST(L2Model, TheFirstReaderGetsTheFirstMissAndTheOthersTheRest) {
  record::LaunchTrace launch = reading({.blocks = 1, .blocks_per_sm = 1, .sm_count = 1}, 128, 1, 1);
  launch.sites.assign(3, {.cost = 1});
  for (size_t at = 0; at < launch.granules.size(); ++at) {
    const uint64_t first_pass = uint64_t{1} << (32 * at / launch.granules.size());
    launch.granules[at].instruction_epochs = first_pass | first_pass << 32;
    launch.granules[at].reader = 2;
    launch.granules[at].readers = 0b111;
  }
  const auto kernel = std::make_shared<record::KernelShape>(record::KernelShape{.sites = {{}, {}, {}}});
  L2Change change;
  const std::vector<L2Outcome> outcomes = replay_in_l2({kernel, launch}, {false, false, false}, 0, kL2Of40Mib, change);
  EXPECT_NEAR(outcomes[2].read_bytes / kMib, 128, 1);
  EXPECT_NEAR(outcomes[0].read_bytes / kMib, 64, 1);
  EXPECT_NEAR(outcomes[1].read_bytes / kMib, 64, 1);
}

TEST(SampledReads, ASiteThatNeverReadsFirstSharesWithTheGridToo) {
  record::LaunchTrace launch =
      reading({.blocks = 10, .grid_blocks = 200, .blocks_per_sm = 1, .sm_count = 100}, 8, 1, 1);
  launch.sites.resize(2);
  for (record::Granule& granule : launch.granules) granule.readers = 0b11;
  std::vector<record::SiteTraffic> sites(2, {.l2_sectors = 80.0 * kMib / gpu::kSectorBytes, .dram_read_bytes = kMib});
  share_reads_with_grid(launch, kL2Of40Mib, sites);
  EXPECT_LT(sites[0].dram_read_bytes, 0.1 * kMib);
  EXPECT_EQ(sites[1].dram_read_bytes, sites[0].dram_read_bytes);
}

/// What 200 blocks in two waves read from DRAM, if ten of them ask for each byte so many `times`.
double estimated_mib(uint64_t mib, uint64_t apart, double times) {
  const double bytes = static_cast<double>(mib * kMib) / static_cast<double>(apart);
  std::vector<record::SiteTraffic> sites{{.l2_sectors = times * bytes / gpu::kSectorBytes, .dram_read_bytes = bytes}};
  share_reads_with_grid(reading({.blocks = 10, .grid_blocks = 200, .blocks_per_sm = 1, .sm_count = 100}, mib, apart, 1),
                        kL2Of40Mib, sites);
  return 20 * sites[0].dram_read_bytes / kMib;
}

TEST(L2Model, AnEstimateSharesOnlyReadsThatItsSampleRepeats) {
  EXPECT_NEAR(estimated_mib(128, 20, 1), 128, 1);
  EXPECT_NEAR(estimated_mib(4, 1, 1), 20 * 4, 1);  // The sample's own parts happen to lie together.
  EXPECT_NEAR(estimated_mib(128, 1, 10), 2 * 128 / 0.9, 1);
}

TEST(L2Model, ACopyLeavesItsBytesInL2) {
  L2State l2;
  l2.note_write(kStart, 4 * kMib, kL2Of40Mib);
  EXPECT_NEAR(mib_from_dram(l2, 8, 1), 4, 0.1);
}

}  // namespace
}  // namespace warpwhy::model
