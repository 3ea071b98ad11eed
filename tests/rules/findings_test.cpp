#include "rules/checks.h"
#include "support/files.h"

namespace warpwhy::profile {
namespace {

Execution with_stride(uint64_t elements, uint64_t instructions = 8000) {
  return sample_execution({strided_access(5, Space::kGlobal, 4 * elements, 4 * elements, 4)}, instructions);
}

TEST(Findings, AreMergedOverLaunchesAndWordedForTheWorst) {
  Profile profile = sample_profile();
  for (const uint64_t stride : {2, 1, 8, 2}) add_sample_launch(profile, with_stride(stride));
  const Finding finding = only_finding(profile, "uncoalesced-access", Severity::kWarning);
  EXPECT_EQ(finding.launches, (std::vector{0, 2, 3}));
  EXPECT_TRUE(mentions(finding.message, "32 sectors"));
  EXPECT_TRUE(mentions(evidence_of(finding), "costliest of 3 launches"));
}

TEST(Findings, AWarningDoesNotSpreadToLaunchesThatDeserveANote) {
  Profile profile = sample_profile();
  add_sample_launch(profile, with_stride(8, 10'000'000));
  add_sample_launch(profile, with_stride(8));
  add_sample_launch(profile, {.faults = {sample_fault()}});
  const std::vector<Finding> findings = rules::find_all(profile);
  ASSERT_EQ(findings.size(), 3U);
  for (int rank = 0; rank < 3; ++rank) {
    EXPECT_EQ(findings[rank].severity, static_cast<Severity>(rank));
    EXPECT_EQ(findings[rank].launches, std::vector{2 - rank});
  }
}

TEST(Findings, ALibrarysKernelIsReportedAtTheHostsCall) {
  Execution execution = with_stride(8);
  execution.accesses[0].source = {};
  EXPECT_EQ(only_finding(launched_once(execution), "uncoalesced-access", Severity::kWarning).source, sample_line(40));
}

TEST(Findings, ALaunchWithoutCountersHasNone) {
  Profile profile = launched_once(with_stride(8));
  profile.launches[0].execution = -1;
  EXPECT_TRUE(rules::find_all(profile).empty());
}

TEST(Findings, EveryRuleHasAPageWithTwoExamples) {
  for (const std::string_view id : rules::rule_ids()) {
    const std::string page = read_file(fmt::format("{}/docs/rules/{}.md", WARPWHY_SOURCE_DIR, id));
    const std::vector<std::string_view> lines = split_lines(page);
    EXPECT_EQ(lines.at(0), fmt::format("# {}", id));
    EXPECT_EQ(std::count(lines.begin(), lines.end(), "```cuda"), 2) << id;
  }
}

}  // namespace
}  // namespace warpwhy::profile
