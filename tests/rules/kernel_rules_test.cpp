#include "rules/checks.h"

namespace warpwhy::profile {
namespace {

constexpr Severity kWarning = Severity::kWarning, kNote = Severity::kNote;

Profile accessing(const Access& access) { return launched_once(sample_execution({access})); }

TEST(UncoalescedAccess, GivesTheStrideAndAFixForTheShape) {
  Profile profile = accessing(strided_access(5, Space::kGlobal, 4096, 32, 4));
  const Finding finding = only_finding(profile, "uncoalesced-access", kWarning);
  EXPECT_EQ(finding.source, sample_line(5));
  EXPECT_EQ(finding.message, "each global load touches 32 sectors where 4 would do");
  EXPECT_TRUE(mentions(evidence_of(finding), "4,096 bytes (1,024 elements"));
  EXPECT_FALSE(finding.speedup);

  profile.launches[0].block = {32, 8};
  EXPECT_TRUE(mentions(only_finding(profile, "uncoalesced-access", kWarning).fix, "swap the roles of x and y"));
}

TEST(UncoalescedAccess, TellsPatternsApart) {
  const auto finding_for = [](const Access& access) {
    return only_finding(accessing(access), "uncoalesced-access", kWarning);
  };
  EXPECT_TRUE(mentions(finding_for(strided_access(5, Space::kGlobal, 12, 12, 4)).fix, "12-byte struct"));
  const Access scattered = sample_access(5, Space::kGlobal, 32, 4, [](uint64_t lane) { return lane * lane * 64; });
  EXPECT_TRUE(mentions(evidence_of(finding_for(scattered)), "no regular stride"));
  const Access runs =
      sample_access(5, Space::kGlobal, 8, 4, [](uint64_t lane) { return lane / 4 * 400 + lane % 4 * 4; });
  EXPECT_TRUE(mentions(evidence_of(finding_for(runs)), "runs of about 4, which lie 400 bytes"));
  Access sparse = strided_access(5, Space::kGlobal, 4, 4, 2);
  sparse.example_mask = 0xAAAAAAAA;
  sparse.lanes /= 2;
  EXPECT_TRUE(mentions(evidence_of(finding_for(sparse)), "Only 16 of the 32 lanes"));
}

TEST(UncoalescedAccess, SparesOffsetAndSharedAddresses) {
  EXPECT_TRUE(rules::find_all(accessing(strided_access(5, Space::kGlobal, 4, 5, 4))).empty());
  const Access two_words = sample_access(5, Space::kGlobal, 2, 1, [](uint64_t lane) { return lane / 16 * 2048; });
  EXPECT_TRUE(rules::find_all(accessing(two_words)).empty());
}

TEST(UncoalescedAccess, IsANoteWhereArithmeticTakesLonger) {
  only_finding(launched_once(sample_execution({strided_access(5, Space::kGlobal, 128, 32, 4)}, 10'000'000)),
               "uncoalesced-access", kNote);
}

TEST(BankConflict, WorksOutThePadding) {
  const auto fix_for = [](Access access, const std::string& text) {
    access.variable = "tile";
    Profile profile = accessing(access);
    profile.source_text = {{access.source.file, 5, text}};
    return only_finding(profile, "bank-conflict", kWarning).fix;
  };
  const Access column = strided_access(5, Space::kShared, 128, 32, 1);
  EXPECT_TRUE(mentions(fix_for(column, "x = tile[tx][ty];"), "[32 + 1]"));
  EXPECT_TRUE(mentions(fix_for(column, "x = tile[tx * 32 + ty];"), "step by 33 elements, not 32"));
  // A warp of a 16x16 block covers two columns, so one element is not enough.
  const Access two_columns =
      sample_access(5, Space::kShared, 8, 1, [](uint64_t lane) { return lane % 16 * 64 + lane / 16 * 4; });
  EXPECT_TRUE(mentions(fix_for(two_columns, "x = tile[tx][ty];"), "[16 + 2]"));
  EXPECT_TRUE(mentions(fix_for(strided_access(5, Space::kShared, 16, 4, 1), "x = tile[4 * t];"),
                       "neighbouring elements of `tile`"));
}

TEST(BankConflict, SparesWideAccessesAtTheirIdeal) {
  EXPECT_TRUE(rules::find_all(accessing(strided_access(5, Space::kShared, 16, 4, 4))).empty());
}

TEST(Divergence, WarnsOfIdleLanesUnlessFewOrPredicated) {
  Profile profile = launched_once(sample_execution({}, 10000));
  std::vector<Branch>& branches = profile.executions[0].branches;
  branches = {{sample_line(6), false, 100, 90, 9000, uint64_t{9000} * 16}};
  const Finding finding = only_finding(profile, "divergence", kWarning);
  EXPECT_EQ(finding.message, "this branch splits warps, leaving 16 of 32 lanes at work");
  EXPECT_TRUE(mentions(evidence_of(finding), "90 of 100"));

  branches[0].is_loop = true;
  EXPECT_TRUE(mentions(only_finding(profile, "divergence", kWarning).fix, "trips"));
  branches[0].predicated = true;
  only_finding(profile, "divergence", kNote);
  branches = {{sample_line(6), false, 100, 1, 9000, uint64_t{9000} * 32 - 500}};
  EXPECT_TRUE(rules::find_all(profile).empty());
}

TEST(Divergence, ABoundsCheckIsNotBlamedForWhatItEncloses) {
  Profile profile = launched_once(sample_execution({}, 10000));
  profile.executions[0].branches = {{sample_line(5), false, 100, 1, 9500, uint64_t{9000} * 16 + 16000},
                                    {sample_line(6), false, 100, 100, 9000, uint64_t{9000} * 16}};
  EXPECT_EQ(only_finding(profile, "divergence", kWarning).source, sample_line(6));
}

TEST(LowOccupancy, NamesTheResourceAndTheChange) {
  Profile profile = launched_once(sample_execution({}));
  profile.kernels[0].registers_per_thread = 128;
  EXPECT_TRUE(mentions(only_finding(profile, "low-occupancy", kWarning).fix,
                       "80 registers, for 38%: __launch_bounds__(256, 3)"));

  profile.kernels[0].registers_per_thread = 16;
  profile.launches[0].dynamic_shared_bytes = 200 * 1024;
  EXPECT_TRUE(mentions(only_finding(profile, "low-occupancy", kWarning).fix, "at most 75 KiB"));
  profile.launches[0].grid = {100};
  EXPECT_TRUE(mentions(evidence_of(only_finding(profile, "low-occupancy", kNote)), "costs nothing yet"));
}

TEST(LowOccupancy, OneWarpBlocksAreANoteAndOnlyInALargeGrid) {
  Profile profile = launched_once(sample_execution({}));
  profile.launches[0].block = {32};
  EXPECT_TRUE(mentions(only_finding(profile, "low-occupancy", kNote).fix, "blocks of 256 threads, for 100%"));
  profile.launches[0].grid = {1};
  EXPECT_TRUE(rules::find_all(profile).empty());
}

TEST(DebugBuild, IsOneFindingForAllKernels) {
  Profile profile = sample_profile();
  for (const char* name : {"first", "release", "second"})
    add_sample_launch(profile, sample_execution({}), sample_kernel(name));
  profile.kernels[0].debug_build = profile.kernels[2].debug_build = true;
  EXPECT_EQ(only_finding(profile, "debug-build", kWarning).launches, (std::vector{0, 2}));
}

}  // namespace
}  // namespace warpwhy::profile
