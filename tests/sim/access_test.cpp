#include <gtest/gtest.h>

#include "sim/kernels.h"

namespace warpwhy::sim {
namespace {

TEST(Access, ARepeatedPatternIsStillCheckedAgainstItsAllocation) {
  // The 33rd warp is the first past the end, and the last one lies partly so.
  const Outcome outcome =
      run_body("mad.wide.u32 x, t, 4, g;  st.global.u32 [x+16], t;  ld.global.u32 v, [x+16];", {.blocks = 33});
  EXPECT_EQ(outcome.values, for_threads(33 * 32, [](uint32_t t) { return t < 1020 ? t : 0; }));
  ASSERT_EQ(outcome.run.bad_accesses.size(), 2 * 36);
  EXPECT_EQ(outcome.run.bad_accesses.front().lane, 28);
  EXPECT_FALSE(outcome.run.bad_accesses.front().is_misaligned);
}

TEST(Access, ARepeatedPatternIsStillCheckedForAlignment) {
  const Outcome outcome = run_body(
      "shr.u32 a, t, 6;  mad.lo.u32 a, t, 4, a;  mad.wide.u32 x, a, 1, g;  st.global.u32 [x], 1;", {.threads = 96});
  ASSERT_EQ(outcome.run.bad_accesses.size(), 32);
  EXPECT_TRUE(outcome.run.bad_accesses.front().is_misaligned);
  EXPECT_EQ(outcome.scratch, for_threads(1024, [](uint32_t word) { return word < 64 ? 1 : 0; }));
}

TEST(Access, SharedMemoryIsCheckedAtBothEnds) {
  const Outcome outcome = run_body("mov.u32 a, tile;  mad.lo.u32 a, t, 4, a;  st.shared.u32 [a-4], t;", {},
                                   ".shared .align 4 .b8 tile[120];");
  ASSERT_EQ(outcome.run.bad_accesses.size(), 2);
  EXPECT_EQ(outcome.run.bad_accesses[0].lane, 0);
  EXPECT_EQ(outcome.run.bad_accesses[1].lane, 31);
  EXPECT_EQ(outcome.run.bad_accesses[1].space, Space::kShared);
}

TEST(Access, OneGenericAccessReachesThreeSpaces) {
  const Outcome outcome = run_body(R"(
    .local .align 8 .b8 own[16];
    rem.u32 a, t, 3;  mad.wide.u32 x, t, 8, g;
    cvta.shared.u64 y, tile;  mad.wide.u32 y, t, 8, y;  setp.eq.u32 p, a, 1;  selp.b64 x, y, x, p;
    cvta.local.u64 y, own;  setp.eq.u32 p, a, 2;  selp.b64 x, y, x, p;
    st.v2.u32 [x], {a, t};  ld.u64 y, [x];  mov.b64 {b, c}, y;  mad.lo.u32 v, b, 100, c;)",
                                   {.blocks = 1}, ".shared .align 8 .b8 tile[256];");
  EXPECT_EQ(outcome.values, for_threads(32, [](uint32_t t) { return t % 3 * 100 + t; }));
  EXPECT_EQ(outcome.scratch[2 * 3 + 1], 3);
  EXPECT_EQ(outcome.scratch[2 * 4 + 1], 0);
}

TEST(Access, VariablesStartWithTheirValuesAndAddresses) {
  const Outcome outcome = run_body(R"(
    ld.global.u64 x, [pointer];  ld.u32 a, [x];  ld.const.s8 b, [rows+4];  add.s32 v, a, b;)",
                                   {}, R"(
    .global .u32 numbers[3] = {10, 20};
    .global .u64 pointer = generic(numbers)+4;
    .const .s8 rows[2][3] = {{1}, {2, -5}};)");
  EXPECT_EQ(outcome.values[0], 15);
}

TEST(Access, AtomicsFromAllHostThreadsAddUp) {
  const Outcome outcome = run_body("red.global.add.u32 [g], 1;  atom.global.max.u32 a, [g+4], t;",
                                   {.blocks = 2000, .options = {.jobs = 4}});
  EXPECT_EQ(outcome.scratch[0], 64000);
  EXPECT_EQ(outcome.scratch[1], 63999);
}

}  // namespace
}  // namespace warpwhy::sim
