#include "model/confidence.h"

#include <gtest/gtest.h>

#include "gpu/peaks.h"

namespace warpwhy::model {
namespace {

using record::Doubt;
using record::Origin;
using Doubts = std::vector<Doubt>;

gpu::Gpu card(const std::string& id) { return gpu::load_gpu(WARPWHY_SOURCE_DIR "/gpus/" + id + ".json"); }

/// One lane runs one instruction, in a loop.
record::Workload repeating(Origin origin) {
  return {.blocks = 1,
          .ops = {{.origin = origin}},
          .nodes = {{.end = 2, .executions = 2}, {.op_count = 1, .end = 2, .executions = 2, .lanes = 1}}};
}

record::Confidence judged(const record::Workload& workload, double time_ns = 10'000, const std::string& id = "h100") {
  return judge_confidence(workload, {.time_ns = time_ns}, card(id));
}

TEST(Confidence, AnOrdinaryLaunchHasItsCardsRangeAndNoDoubt) {
  const record::Confidence confidence = judged(repeating(Origin::kOther));
  EXPECT_FALSE(confidence.is_unsure());
  EXPECT_NEAR(confidence.high_ns, 10'000 * (1 + card("h100").timing.p90_time_error), 1);
  EXPECT_LT(confidence.low_ns, 10'000);
}

TEST(Confidence, StoresToCommonLinesAreADoubtOnlyIfTheyCouldBeTheLimit) {
  record::Workload workload = repeating(Origin::kOther);
  workload.sites = {{.serial_ns = 9'000, .has_common_lines = true}};
  EXPECT_EQ(judged(workload).doubts, Doubts{Doubt::kCommonLines});
  EXPECT_FALSE(judged(workload, 100'000).is_unsure());
}

TEST(Confidence, AWarpBeyondTheSampleIsADoubtOnlyIfItsWaitsAreTheLimit) {
  record::Workload workload = repeating(Origin::kOther);
  const auto doubts_with = [&](double waits_ns) {
    return judge_confidence(workload, {.time_ns = 10'000}, card("h100"), waits_ns).doubts;
  };
  EXPECT_EQ(doubts_with(9'000), Doubts{});
  workload.unseen_warp_share = 0.95;
  EXPECT_EQ(doubts_with(9'000), Doubts{Doubt::kUnseenWarp});
  EXPECT_EQ(doubts_with(1'000), Doubts{});
}

TEST(Confidence, EachDoubtWidensTheRange) {
  record::Workload workload = repeating(Origin::kOther);
  const record::Confidence sure = judged(workload);
  workload.nodes[0].is_spin_loop = true;
  const record::Confidence spinning = judged(workload);
  EXPECT_EQ(spinning.doubts, Doubts{Doubt::kSpinning});
  EXPECT_GT(spinning.high_ns, sure.high_ns);
  workload.is_sampled = true;
  workload.from_machine_code = false;
  const record::Confidence all = judged(workload, 10'000, "t4");
  EXPECT_EQ(all.doubts, (Doubts{Doubt::kSpinning, Doubt::kSampled, Doubt::kGuessedCode, Doubt::kUncalibratedCard}));
  EXPECT_GT(all.high_ns, spinning.high_ns);
  EXPECT_LT(all.low_ns, spinning.low_ns);
}

TEST(Confidence, ACompareAndSwapIsRetriedOnlyInALoop) {
  record::Workload workload = repeating(Origin::kRetryableAtomic);
  EXPECT_EQ(judged(workload).doubts, Doubts{Doubt::kAtomicRetries});
  workload.nodes[0].end = 1;
  EXPECT_FALSE(judged(workload).is_unsure());
}

TEST(Confidence, AFewCallsMatterOnlyInAShortLaunch) {
  EXPECT_EQ(judged(repeating(Origin::kPrintf)).doubts, Doubts{Doubt::kPrintf});
  EXPECT_EQ(judged(repeating(Origin::kHeapCall)).doubts, Doubts{Doubt::kHeapCalls});
  EXPECT_FALSE(judged(repeating(Origin::kPrintf), 1e7).is_unsure());
}

TEST(Confidence, TheRangeOfALaunchThatLostWorkBeginsAtThePeak) {
  record::Workload workload = repeating(Origin::kOther);
  workload.fp32_operations = gpu::peaks_of(card("h100")).fp32_gflops * 1e6;
  const record::Confidence confidence = judged(workload);
  EXPECT_EQ(confidence.doubts, Doubts{Doubt::kLostWork});
  EXPECT_NEAR(confidence.low_ns, 1e6 + card("h100").timing.kernel_overhead_ns, 1);
  EXPECT_GT(confidence.high_ns, 2e6);
}

}  // namespace
}  // namespace warpwhy::model
