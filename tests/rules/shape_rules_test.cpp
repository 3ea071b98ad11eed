#include "rules/sketch.h"

namespace warpwhy::record {
namespace {

/// As on a real GPU, with no replay.
Profile only_measured(uint32_t blocks, uint32_t threads, uint64_t time_ns = 100'000) {
  Profile profile = launched_once({});
  profile.launches[0] = {.grid = {blocks}, .block = {threads}, .host_site = 0, .measured_ns = time_ns};
  return profile;
}

TEST(LowOccupancy, NamesTheResourceAndTheChange) {
  Profile profile = only_measured(10000, 256);
  profile.kernels[0].registers_per_thread = 128;
  const auto needs_at_least = [](int least) {
    return [least](const Kernel& /*kernel*/, int registers) { return registers >= least; };
  };
  EXPECT_TRUE(
      mentions(findings_of(profile, needs_at_least(80)).at(0).fix, "80 registers, for 38%: __launch_bounds__(256, 3)"));
  // A cap that spills, or that nobody has tried, is no advice.
  EXPECT_TRUE(findings_of(profile, needs_at_least(81)).empty());
  EXPECT_TRUE(findings_of(profile).empty());

  profile.kernels[0].registers_per_thread = 16;
  profile.launches[0].dynamic_shared_bytes = 200 * 1024;
  EXPECT_TRUE(mentions(only_finding(profile, "low-occupancy", kWarning).fix, "at most 37 KiB"));
  profile.launches[0].grid = {132};
  EXPECT_TRUE(findings_of(profile).empty());
}

TEST(LowOccupancy, MattersOnlyWhereWarpsWait) {
  const Sketch crowded{.shared_bytes = 200 * 1024};
  const Profile loading = Sketch(crowded).access(in_a_row(5, Space::kGlobal)).profile();
  EXPECT_GT(only_finding(loading, "low-occupancy", kWarning).speedup, 2);
  EXPECT_TRUE(has_no_warning(Sketch{.trips = 64, .shared_bytes = 100 * 1024}.compute(5, 100).profile()));
}

TEST(SmallGrid, FitsTheFixToTheKernel) {
  const auto fix_for = [](const Profile& profile) { return only_finding(profile, "small-grid", kWarning).fix; };
  EXPECT_TRUE(mentions(fix_for(Sketch{.blocks = 8, .block = {1024}, .trips = 100}.compute(5, 50).profile()),
                       "256 blocks of 32"));

  Profile looping = Sketch{.blocks = 1, .block = {32}, .trips = 4000}.compute(5, 50).profile();
  EXPECT_TRUE(mentions(fix_for(looping), "only if the work divides evenly"));
  looping.source_text = {{sample_line(3).file, 3, "void copy() { i += gridDim.x; }"}};
  EXPECT_TRUE(mentions(fix_for(looping), "Launch 3,960 blocks"));
  EXPECT_TRUE(findings_of(Sketch{.blocks = 1}.compute(5, 10).profile()).empty());
}

TEST(SmallGrid, SharesOutTheLoopOfWarpsThatOnlyWait) {
  const Profile waiting = Sketch{.blocks = 8, .trips = 500}.access(in_a_row(5, Space::kGlobal)).profile();
  EXPECT_TRUE(mentions(only_finding(waiting, "small-grid", kWarning).fix, "a part of the loop"));
}

TEST(SmallGrid, BlamesTheFewWarpsWhereNearlyEverySmHasABlock) {
  const Profile thin = Sketch{.blocks = 128, .block = {32}, .trips = 500}.access(in_a_row(5, Space::kGlobal)).profile();
  EXPECT_EQ(only_finding(thin, "small-grid", kWarning).message,
            "a grid of 128 blocks gives an SM only 1 warp, with room for 32");
}

/// What a launch far above its floor is told. It reads 69.2 MB from DRAM, of which it needs a share.
std::string floor_advice(Sketch sketch, const std::vector<Bound>& bounds, Stall stall, double needed_share = 1) {
  sketch.trips = 8;
  Profile profile = sketch.access(in_a_row(5, Space::kGlobal)).profile();
  Execution& execution = profile.executions[0];
  execution.workload.reset();
  Prediction& prediction = execution.prediction.value();
  prediction.bounds = bounds;
  prediction.stalls = {{stall, 1}};
  prediction.time_ns *= 4;
  execution.least_work = {.distinct_bytes = static_cast<uint64_t>(needed_share * prediction.dram_read_bytes)};
  return only_finding(profile, "above-floor", kNote).fix;
}

TEST(AboveFloor, SaysWhetherMoreBytesMoveThanAreNeeded) {
  const std::vector<Bound> dram{{Limit::kDram}};
  EXPECT_TRUE(mentions(floor_advice({}, dram, Stall::kGlobalMemory), "Little more moves"));
  EXPECT_TRUE(mentions(floor_advice({}, dram, Stall::kGlobalMemory, 0.25),
                       "69.2 MB through DRAM (predicted), and needs 17.3 MB. Finish"));
  EXPECT_TRUE(mentions(floor_advice({.block = {16, 16}}, dram, Stall::kGlobalMemory, 0.25), "wide or more, not 16"));
}

TEST(AboveFloor, AsksForMoreThreadsOnlyIfTheyFitAndWouldHelp) {
  const std::vector<Bound> latency{{Limit::kLatency}, {Limit::kL1}};
  EXPECT_TRUE(mentions(floor_advice({.blocks = 528}, latency, Stall::kGlobalMemory), "more threads"));
  EXPECT_FALSE(mentions(floor_advice({}, latency, Stall::kGlobalMemory), "more threads"));
  EXPECT_TRUE(mentions(floor_advice({.blocks = 528}, latency, Stall::kMemoryQueue), "Make fewer accesses"));
}

TEST(Verdicts, TwoWastesThatHideEachOtherAreWeighedTogether) {
  Sketch sketch{.blocks = 65'536, .block = {64}};
  for (const uint64_t passes : {32, 32, 16}) sketch.access(strided_access(5, Space::kShared, 4 * passes, passes, 1));
  const std::vector<Finding> findings = findings_of(sketch.profile());
  ASSERT_FALSE(findings.empty());
  EXPECT_EQ(findings[0].severity, kNote);
  EXPECT_TRUE(mentions(evidence_of(findings[0]), "Fixing both")) << evidence_of(findings[0]);
}

TEST(TinyBlocks, IsTheOneFindingForBlocksThatStartTooSlowly) {
  const auto copy = [](uint32_t threads) {
    return Sketch{.blocks = (1U << 22) / threads, .block = {threads}}.access(in_a_row(5, Space::kGlobal)).profile();
  };
  EXPECT_TRUE(mentions(only_finding(copy(32), "tiny-blocks", kWarning).fix, "16,384 blocks of 256"));
  EXPECT_TRUE(findings_of(copy(256)).empty());
  only_finding(copy(8), "partial-warps", kWarning);
}

TEST(PartialWarps, PromisesTheEmptyLanes) {
  const auto blocks_of = [](uint32_t threads) {
    return Sketch{.block = {threads}, .trips = 64}.compute(5, 50).profile();
  };
  EXPECT_NEAR(only_finding(blocks_of(48), "partial-warps", kWarning).speedup.value_or(0), 4.0 / 3, 0.15);
  EXPECT_TRUE(findings_of(blocks_of(250)).empty());
}

TEST(LaunchShape, IsJudgedWithoutAWorkloadAndPromisesNothing) {
  EXPECT_FALSE(only_finding(only_measured(4, 256), "small-grid", kWarning).speedup);
  EXPECT_FALSE(only_finding(only_measured(10000, 16), "partial-warps", kWarning).speedup);
  EXPECT_TRUE(mentions(only_finding(only_measured(10000, 32), "low-occupancy", kNote).fix, "blocks of 256 threads"));
  EXPECT_TRUE(findings_of(only_measured(4, 256, 3000)).empty());
  EXPECT_TRUE(findings_of(only_measured(10000, 256)).empty());
}

}  // namespace
}  // namespace warpwhy::record
