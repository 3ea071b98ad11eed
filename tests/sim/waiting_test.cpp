#include <gtest/gtest.h>

#include "sim/kernels.h"

namespace warpwhy::sim {
namespace {

TEST(Waiting, EveryThreadGetsALockInTheEnd) {
  for (const int jobs : {1, 3}) {
    const Outcome outcome = run_body(R"(
      spin: atom.global.cas.b32 a, [g], 0, 1;  setp.ne.u32 p, a, 0;  @p bra spin;
      ld.volatile.global.u32 b, [g+4];  add.u32 b, b, 1;  st.volatile.global.u32 [g+4], b;
      membar.gl;  atom.global.exch.b32 a, [g], 0;)",
                                     {.blocks = 6, .threads = 70, .options = {.jobs = jobs}});
    EXPECT_EQ(outcome.scratch[1], 420);
  }
}

TEST(Waiting, ABlockMayWaitForALaterOne) {
  for (const int jobs : {1, 3}) {
    const Outcome outcome = run_body(R"(
      mov.u32 a, %ctaid.x;  mad.wide.u32 x, a, 4, g;  setp.eq.u32 q, a, 99;  @q bra pass;
      spin: ld.acquire.gpu.u32 v, [x+4];  setp.eq.u32 p, v, 0;  @p bra spin;
      pass: add.u32 v, v, 1;  st.release.gpu.u32 [x], v;)",
                                     {.blocks = 100, .threads = 1, .options = {.jobs = jobs}});
    EXPECT_EQ(outcome.values, for_threads(100, [](uint32_t t) { return 100 - t; }));
  }
}

TEST(Waiting, ALoopMayPollSeveralWordsInTurn) {
  // A block goes round three words until their sum shows that the last block has run.
  const Outcome outcome = run_body(R"(
    mov.u32 a, %ctaid.x;  setp.eq.u32 q, a, 39;  @q st.volatile.global.u32 [g+8], 5;
    round: mov.u32 a, 0;  mov.u32 v, 0;
    word: mad.wide.u32 x, a, 4, g;  ld.volatile.global.u32 b, [x];  add.u32 v, v, b;
    add.u32 a, a, 1;  setp.lt.u32 p, a, 3;  @p bra word;
    setp.eq.u32 p, v, 0;  @p bra round;)",
                                   {.blocks = 40, .threads = 32, .options = {.jobs = 1}});
  EXPECT_EQ(outcome.values, std::vector<uint32_t>(size_t{40} * 32, 5));
}

TEST(Waiting, NoMoreBlocksMayWaitForEachOtherThanTheGpuHolds) {
  const auto failure_with = [](int waiting) {
    return failure_of("mov.u32 a, %ctaid.x;  setp.ge.u32 q, a, " + std::to_string(waiting) + R"(;  @q bra pass;
      atom.global.add.u32 v, [g], 1;
      spin: ld.acquire.gpu.u32 v, [g];  setp.lt.u32 p, v, )" +
                          std::to_string(waiting) + ";  @p bra spin;  pass:",
                      {.blocks = 400, .threads = 1, .options = {.jobs = 1}});
  };
  EXPECT_EQ(failure_with(256), "");
  EXPECT_NE(failure_with(257).find("loop"), std::string::npos);
}

TEST(Waiting, AWaitThatNobodyEndsIsReported) {
  const std::string message = failure_of("spin: ld.volatile.global.u32 v, [g];  setp.eq.u32 p, v, 0;  @p bra spin;");
  EXPECT_NE(message.find("line 10 of the PTX: 32 threads of block (0, 0, 0) loop"), std::string::npos) << message;
}

TEST(Waiting, ABarrierDoesNotWaitForThreadsThatHaveExited) {
  const Outcome outcome = run_body(R"(
    setp.ge.u32 p, t, 40;  @p ret;
    setp.lt.u32 q, t, 35;  bar.red.popc.u32 v, 0, q;)",
                                   {.threads = 128});
  EXPECT_EQ(outcome.values, for_threads(128, [](uint32_t t) { return t < 40 ? 35 : 0; }));
}

TEST(Waiting, AProducerArrivesAndAConsumerWaits) {
  const Outcome outcome = run_body(R"(
    setp.lt.u32 p, t, 32;  @p bra consume;
    st.shared.u32 [box], 7;  bar.arrive 3, 64;  bra done;
    consume: bar.sync 3, 64;  ld.shared.u32 v, [box];
    done:)",
                                   {.threads = 64}, ".shared .u32 box;");
  EXPECT_EQ(outcome.values, for_threads(64, [](uint32_t t) { return t < 32 ? 7 : 0; }));
}

TEST(Waiting, WarpsAtDifferentBarriersAreReported) {
  const std::string message = failure_of("shr.u32 a, t, 5;  bar.sync a;", {.threads = 64});
  EXPECT_NE(message.find("64 threads of block (0, 0, 0) wait at a barrier"), std::string::npos) << message;
}

TEST(Waiting, LanesShuffleAcrossTwoSidesOfABranch) {
  const Outcome outcome = run_body(R"(
    setp.lt.u32 p, t, 16;  @p bra low;
    add.u32 a, t, 200;  shfl.sync.bfly.b32 v, a, 16, 31, -1;  bra done;
    low: add.u32 b, t, 100;  shfl.sync.bfly.b32 c, b, 16, 31, -1;  mov.u32 v, c;
    done:)");
  EXPECT_EQ(outcome.values, for_threads(32, [](uint32_t t) { return t < 16 ? t + 216 : t + 84; }));
}

TEST(Waiting, AVoteDoesNotWaitForLanesThatExit) {
  const Outcome outcome = run_body(R"(
    setp.ge.u32 p, t, 4;  @p bra done;
    vote.ballot.sync.b32 v, !p, -1;
    done:)");
  EXPECT_EQ(outcome.values, for_threads(32, [](uint32_t t) { return t < 4 ? 15 : 0; }));
}

}  // namespace
}  // namespace warpwhy::sim
