#include <gtest/gtest.h>

#include "sim/kernels.h"

namespace warpwhy::sim {
namespace {

TEST(ControlFlow, LanesMeetAgainEvenWhereTheJoinStandsBeforeTheBranches) {
  const Outcome outcome = run_body(R"(
    bra start;
    join:  activemask.b32 v;  bra done;
    start: setp.lt.u32 p, t, 5;  @p bra few;
           add.u32 a, t, 1;  bra join;
    few:   add.u32 a, t, 2;  bra join;
    done:)");
  EXPECT_EQ(outcome.values, std::vector<uint32_t>(32, kAllLanes));
}

TEST(ControlFlow, LanesThatContinueWaitForTheOthersBeforeTheNextTrip) {
  const Outcome outcome = run_body(R"(
    mov.u32 v, -1;  mov.u32 c, 0;
    head: activemask.b32 a;  and.b32 v, v, a;
          add.u32 c, c, 1;  setp.gt.u32 q, c, 4;  @q bra done;
          setp.lt.u32 p, t, 7;  @p bra head;
          st.global.u32 [g], c;  bra head;
    done:)");
  EXPECT_EQ(outcome.values, std::vector<uint32_t>(32, kAllLanes));
}

TEST(ControlFlow, ValuesOfWaitingLanesSurviveALoopOfTheOthers) {
  for (const Vectors vectors : {Vectors::kPortable, host_vectors()}) {
    const Outcome outcome = run_body(R"(
      mov.u32 c, t;  mul.lo.u32 d, t, 1000;
      loop: setp.eq.u32 p, c, 0;  @p bra done;
            mul.lo.u32 a, c, 2;  add.u32 v, v, a;  sub.u32 c, c, 1;  bra loop;
      done: add.u32 v, v, d;)",
                                     {.options = {.vectors = vectors}});
    EXPECT_EQ(outcome.values, for_threads(32, [](uint32_t t) { return t * (t + 1) + 1000 * t; }));
  }
}

TEST(ControlFlow, ALoopMayHaveTwoWaysIn) {
  const Outcome outcome = run_body(R"(
    and.b32 a, t, 1;  setp.eq.u32 p, a, 1;  @p bra second;
    first:  add.u32 v, v, 10;
    second: add.u32 v, v, 1;  setp.lt.u32 q, v, 20;  @q bra first;)");
  EXPECT_EQ(outcome.values, for_threads(32, [](uint32_t t) { return t % 2 == 0 ? 22 : 23; }));
}

TEST(ControlFlow, GuardsAndTablesChooseByLane) {
  const Outcome outcome = run_body(R"(
    rem.u32 a, t, 3;  setp.lt.u32 p, t, 16;  @!p mov.u32 v, 100;
    table: .branchtargets one, two, done;
    brx.idx a, table;
    one: add.u32 v, v, 1;
    two: add.u32 v, v, 2;
    done: setp.eq.u32 q, t, 31;  @q ret;)");
  const std::array<uint32_t, 3> added{3, 2, 0};
  EXPECT_EQ(outcome.values, for_threads(32, [&](uint32_t t) { return t == 31 ? 0 : added[t % 3] + t / 16 * 100; }));
}

TEST(ControlFlow, InnerScopesHaveTheirOwnRegistersAndLabels) {
  const Outcome outcome = run_body(R"(
    mov.u32 a, 5;
    { .reg .b32 a;  mov.u32 a, 3;  again: add.u32 v, v, 1;  sub.u32 a, a, 1;  setp.ne.u32 p, a, 0;  @p bra again; }
    { again: add.u32 v, v, 10;  sub.u32 a, a, 1;  setp.ne.u32 p, a, 0;  @p bra again; })");
  EXPECT_EQ(outcome.values, std::vector<uint32_t>(32, 53));
}

TEST(ControlFlow, LanesRecurseToDifferentDepths) {
  const Outcome outcome = run_body(R"(
    { .param .b32 in;  .param .b32 back;  st.param.b32 [in], t;  call (back), sum, (in);  ld.param.b32 v, [back]; }
    activemask.b32 a;  not.b32 a, a;  add.u32 v, v, a;)",
                                   {}, R"(
    .func (.param .b32 total) sum(.param .b32 n) {
      .reg .b32 a, b;  .reg .pred p;
      ld.param.b32 a, [n];  setp.eq.u32 p, a, 0;  @p bra out;
      { .param .b32 in;  .param .b32 back;  sub.u32 b, a, 1;  st.param.b32 [in], b;
        call (back), sum, (in);  ld.param.b32 b, [back];  add.u32 a, a, b; }
      out: st.param.b32 [total], a;  ret;
    })");
  EXPECT_EQ(outcome.values, for_threads(32, [](uint32_t t) { return t * (t + 1) / 2; }));
}

TEST(ControlFlow, EndlessRecursionOverflowsTheStack) {
  EXPECT_EQ(run_body("call deeper, ();", {}, ".func deeper() { call deeper, (); ret; }").run.abort,
            Abort::kStackOverflow);
}

TEST(ControlFlow, AnUnsupportedInstructionMattersOnlyWhenReached) {
  EXPECT_EQ(failure_of("setp.gt.u32 p, t, 99;  @p frobnicate.b32 v, t;"), "");
  const std::string message = failure_of("frobnicate.b32 v, t;");
  EXPECT_NE(message.find("'frobnicate.b32'"), std::string::npos) << message;
  EXPECT_NE(message.find("line 10 of the PTX"), std::string::npos) << message;
  EXPECT_NE(failure_of("add.sideways.u32 v, t, t;").find(".sideways"), std::string::npos);
}

}  // namespace
}  // namespace warpwhy::sim
