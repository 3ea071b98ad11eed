#include <gtest/gtest.h>

#include "sim/kernels.h"

namespace warpwhy::sim {
namespace {

constexpr const char* kAllocateX = R"({
  .param .b64 size;  .param .b64 block;  st.param.b64 [size], 40;  call (block), malloc, (size);
  ld.param.b64 x, [block]; })";
constexpr const char* kFreeX = "{ .param .b64 block;  st.param.b64 [block], x;  call free, (block); }";

TEST(Heap, NoticesAnAccessPastABlock) {
  const Outcome outcome = run_body(std::string(kAllocateX) + "st.u32 [x+36], t;  st.u32 [x+40], t;  ld.u32 v, [x+36];");
  EXPECT_EQ(outcome.values, for_threads(32, [](uint32_t t) { return t; }));
  EXPECT_EQ(outcome.run.bad_accesses.size(), 32);
}

TEST(Heap, NoticesAUseAfterFreeByAnInstructionThatKnewTheBlock) {
  const Outcome outcome =
      run_body(std::string(kAllocateX) + "again: st.u32 [x], 1;  setp.ne.u32 p, v, 0;  @p bra done;" + kFreeX +
                   "mov.u32 v, 1;  bra again;  done:",
               {.threads = 1});
  EXPECT_EQ(outcome.run.bad_accesses.size(), 1);
}

TEST(Heap, StopsAtASecondFree) {
  EXPECT_NE(failure_of(std::string(kAllocateX) + kFreeX + kFreeX).find("freed already"), std::string::npos);
}

TEST(Heap, FillsUpAndUsesFreedRoomAgain) {
  DeviceMemory memory(1 << 20);
  ASSERT_TRUE(memory.set_heap_bytes(4096));
  const uint64_t first = memory.allocate_on_heap(2000);
  const uint64_t second = memory.allocate_on_heap(2000);
  EXPECT_GE(second, first + 2000);
  EXPECT_EQ(memory.allocate_on_heap(2000), 0);
  EXPECT_FALSE(memory.set_heap_bytes(8192));

  ASSERT_TRUE(memory.free_on_heap(first));
  EXPECT_TRUE(memory.nearest(first).value_or(Allocation{}).freed);
  EXPECT_EQ(memory.allocate_on_heap(2000), first);
  EXPECT_EQ(memory.find(second).bytes, 2000);
}

TEST(Stack, IsGivenBackByARestore) {
  const Outcome outcome = run_body(R"(
    again: stacksave.u64 y;  alloca.u64 x, 4096, 16;  st.local.u32 [x+4092], v;  ld.local.u32 v, [x+4092];
    stackrestore.u64 y;  add.u32 v, v, 1;  setp.lt.u32 p, v, 1000;  @p bra again;)");
  EXPECT_EQ(outcome.values, std::vector<uint32_t>(32, 1000));
  EXPECT_EQ(outcome.run.abort, Abort::kNone);
  EXPECT_EQ(run_body("alloca.u64 x, 0x10000000;").run.abort, Abort::kStackOverflow);
}

}  // namespace
}  // namespace warpwhy::sim
