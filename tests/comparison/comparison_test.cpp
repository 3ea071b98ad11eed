#include "comparison/comparison.h"

#include <gtest/gtest.h>

#include "comparison/runs.h"

namespace warpwhy::comparison {
namespace {

using profile::Profile;

Comparison compared(const Profile& first, const Profile& second) { return compare({first, "old"}, {second, "new"}); }

Agreement agreement_of(const std::vector<double>& first, const std::vector<double>& second) {
  return compared(predicted_run(1, first), predicted_run(1, second)).results.agreement;
}

TEST(Results, TellRoundingFromARealDifference) {
  EXPECT_EQ(agreement_of({1, 2}, {1, 2}), Agreement::kSame);
  EXPECT_EQ(agreement_of({1, 2}, {1, 2.000001}), Agreement::kRounding);
  EXPECT_EQ(agreement_of({1, 2}, {1, 2.01}), Agreement::kDifferent);
}

TEST(Results, JudgeASmallNumberByTheTypicalOneAndNotTheLargest) {
  EXPECT_EQ(agreement_of({1, 1, 1e-7}, {1, 1, -1e-7}), Agreement::kRounding);
  EXPECT_EQ(agreement_of({1e9, 1, 1}, {1e9, 1, 2}), Agreement::kDifferent);
}

TEST(Results, AddUpPartialSums) {
  EXPECT_EQ(agreement_of({1, 2, 3, 4}, {3, 7.000001}), Agreement::kRounding);
  EXPECT_EQ(agreement_of({1, 2, 3, 4}, {3, 8}), Agreement::kDifferent);
}

TEST(Results, AreNotRoundedByKernelsWithoutFloatingPoint) {
  Profile first = predicted_run(1, {2}), second = predicted_run(1, {2.000001});
  first.executions[0].totals.fp32_operations = second.executions[0].totals.fp32_operations = 0;
  EXPECT_EQ(compared(first, second).results.agreement, Agreement::kDifferent);
}

TEST(Results, OfLoopsOfOtherLengthsAreTheLastAtEachLine) {
  Profile first = predicted_run(1), second = predicted_run(1);
  first.results = {floats_result({1}), floats_result({0}), floats_result({5}, -1)};
  second.results = {floats_result({0}), floats_result({5}, -1)};
  EXPECT_EQ(compared(first, second).results.agreement, Agreement::kSame);
  second.results.back() = floats_result({6}, -1);
  EXPECT_EQ(compared(first, second).results.agreement, Agreement::kDifferent);
}

TEST(Results, ThatAreMissingAreNotTheSame) {
  Profile silent = predicted_run(1);
  silent.results.clear();
  EXPECT_EQ(compared(silent, silent).results.agreement, Agreement::kUnknown);
}

TEST(MeasuredTimes, LeaveOutTheWarmUp) {
  const Comparison result =
      compared(measured_run({9000, 1000, 1010, 990, 1000}), measured_run({2000, 2000, 2000, 2000, 2000}));
  EXPECT_EQ(result.sides[0].measures.time->ns, 5000);
  EXPECT_EQ(result.sides[0].measures.time->spread_ns, 5 * 2.5);
  EXPECT_EQ(result.faster, 0);
  EXPECT_EQ(result.speedup, 2);
}

TEST(MeasuredTimes, TieInsideTheirSpread) {
  const Comparison noisy = compared(measured_run({1000, 900, 1000, 1100}), measured_run({1060, 960, 1060, 1160}));
  EXPECT_EQ(noisy.faster, std::nullopt);
  EXPECT_TRUE(holds(noisy.verdict, "inside the noise")) << noisy.verdict;
  EXPECT_EQ(compared(measured_run({1000, 999, 1000, 1001}), measured_run({1060, 1059, 1060, 1061})).faster, 0);
}

TEST(MeasuredTimes, OneTickOfTheTimerIsNoDifference) {
  EXPECT_EQ(compared(measured_run({992, 992, 992, 992}), measured_run({1024, 1024, 1024, 1024})).faster, std::nullopt);
}

TEST(MeasuredTimes, OfUnlikeLaunchesAreAddedUp) {
  const Profile run = measured_run({10, 100, 1000, 10000, 100});
  const Time time = *compared(run, run).sides[0].measures.time;
  EXPECT_EQ(time.ns, 11210);
  EXPECT_EQ(time.spread_ns, std::nullopt);
}

TEST(Comparison, BlamesWhatPressesOnTheLimitAndNamesItsLine) {
  Profile slow = predicted_run(4000), fast = predicted_run(1000);
  const auto load = [](Profile& run, uint64_t sectors) {
    profile::Execution execution =
        profile::sample_execution({strided_access(7, profile::Space::kGlobal, 128, sectors, 4)});
    execution.prediction = run.executions[0].prediction;
    run.executions[0] = execution;
  };
  load(slow, 32);
  load(fast, 4);
  const Comparison result = compared(slow, fast);
  EXPECT_EQ(result.verdict, "new is 4.00 times as fast as old: 1 us against 4 us (predicted).");
  ASSERT_EQ(result.reasons.size(), 2);
  EXPECT_EQ(result.reasons[1].cause, "global-loads");
  EXPECT_TRUE(holds(result.reasons[1].text, "8 times the global sectors loaded (prog.cu:7): they are uncoalesced"));
}

TEST(Comparison, TakesKernelsByTheLaunchWhenOneRanMoreOften) {
  Profile run = predicted_run(1000);
  run.launches.push_back(run.launches[0]);
  add_sample_launch(run, predicted_run(1500).executions[0], profile::sample_kernel("ns::other<int>"));
  const Comparison result = compare({run, "a", "copy"}, {run, "b", find_kernels(run, "other").front()});
  EXPECT_EQ(result.faster, 0);
  EXPECT_EQ(result.speedup, 1.5);
}

}  // namespace
}  // namespace warpwhy::comparison
