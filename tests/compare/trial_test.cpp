#include "compare/trial.h"

#include <gtest/gtest.h>

#include "compare/runs.h"

namespace warpwhy::compare {
namespace {

using source::Aim;

Verdict verdict_on(const PrintedRun& before, const PrintedRun& after, Aim aim = Aim::kLessWork) {
  return judge_change({.aim = aim, .kernels = {"copy"}}, before, before, after).verdict;
}

PrintedRun with_error(record::Profile run, const std::string& rule) {
  run.findings.push_back({rule, record::Severity::kError, {0}, record::sample_line(4)});
  return {run};
}

TEST(Trial, AGainMustBeLargerWhereItRestsOnTheModel) {
  const PrintedRun before{predicted_run(1000)};
  EXPECT_EQ(verdict_on(before, {predicted_run(950)}), Verdict::kKept);
  EXPECT_EQ(verdict_on(before, {predicted_run(980)}), Verdict::kNoGain);
  EXPECT_EQ(verdict_on(before, {predicted_run(950)}, Aim::kTuning), Verdict::kNoGain);
  EXPECT_EQ(verdict_on(before, {predicted_run(900)}, Aim::kTuning), Verdict::kKept);
}

TEST(Trial, AnUnsureGainMustBeLarge) {
  const auto unsure = [](double time_ns) {
    record::Profile run = predicted_run(time_ns);
    run.executions[0].prediction.value().confidence = {time_ns / 2, 2 * time_ns, {record::Doubt::kAtomicRetries}};
    return PrintedRun{run};
  };
  EXPECT_EQ(verdict_on(unsure(1000), unsure(800)), Verdict::kNoGain);
  EXPECT_EQ(verdict_on(unsure(1000), unsure(500)), Verdict::kKept);
}

TEST(Trial, AMeasuredGainMustStandOutOfTheNoise) {
  const auto measured = [](uint64_t time_ns, uint64_t spread_ns) {
    record::Profile run = measured_run({time_ns});
    run.launch_spreads_ns = {spread_ns};
    run.results = {floats_result({1})};
    return PrintedRun{run};
  };
  EXPECT_EQ(verdict_on(measured(100'000, 100), measured(95'000, 100), Aim::kTuning), Verdict::kKept);
  EXPECT_EQ(verdict_on(measured(100'000, 2000), measured(95'000, 2000)), Verdict::kNoGain);
}

TEST(Trial, RoundingCannotAddUp) {
  const PrintedRun first{predicted_run(1000, {1})}, second{predicted_run(500, {1.00008F})},
      third{predicted_run(200, {1.00016F})};
  EXPECT_EQ(verdict_on(second, third), Verdict::kKept);
  EXPECT_EQ(judge_change({.kernels = {"copy"}}, first, second, third).verdict, Verdict::kOtherResults);
  EXPECT_EQ(judge_change({.kernels = {"copy"}}, first, second, second).agreement, Agreement::kSame);
}

TEST(Trial, TheProgramsOwnCheckCounts) {
  const PrintedRun before{predicted_run(1000, {1}), "12.5 ms\n0 errors\nPASS\n"};
  const record::Profile rounded = predicted_run(500, {1.000001F});
  EXPECT_EQ(verdict_on(before, {rounded, "6.2 ms\n0 errors\nPASS\n"}), Verdict::kKept);
  EXPECT_EQ(verdict_on(before, {rounded, "6.2 ms\n0 errors\nFAIL\n"}), Verdict::kOtherResults);
  EXPECT_EQ(verdict_on(before, {rounded, "6.2 ms\n3 errors\nPASS\n"}), Verdict::kOtherResults);
  record::Profile failing = rounded;
  failing.exit_code = 1;
  EXPECT_EQ(verdict_on(before, {failing, before.printed}), Verdict::kFails);
}

TEST(Trial, ACureMustEndAnErrorAndBringNone) {
  const PrintedRun before = with_error(predicted_run(1000, {1}), "unwritten-output");
  const record::Profile after = predicted_run(2000, {2});
  EXPECT_EQ(verdict_on(before, {after}, Aim::kCure), Verdict::kKept);
  EXPECT_EQ(verdict_on(before, with_error(after, "unwritten-output"), Aim::kCure), Verdict::kErrorStays);
  EXPECT_EQ(verdict_on(before, with_error(after, "data-race"), Aim::kCure), Verdict::kNewError);
}

TEST(Trial, ARunWithoutResultsProvesNothing) {
  record::Profile run = predicted_run(1000);
  EXPECT_EQ(why_no_proof(run), "");
  run.results.clear();
  EXPECT_TRUE(holds(why_no_proof(run), "no record of anything that came back"));
}

}  // namespace
}  // namespace warpwhy::compare
