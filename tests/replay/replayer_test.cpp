// triton_gather.cubin is what Triton 3.6 made for an H100 of this kernel, with BLOCK 1024, on lines 6 to 9 of tri.py:
//   def gather(x, out, n, stride, BLOCK: tl.constexpr):
//       i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
//       value = tl.load(x + i * stride, mask=i < n)
//       tl.store(out + i, value * 2, mask=i < n)
#include "replay/replayer.h"

#include <gtest/gtest.h>

#include <cstring>

#include "binary/code_image.h"
#include "gpu/text_checks.h"
#include "replay/graph_memory.h"
#include "replay/replay_plan.h"
#include "support/error.h"
#include "support/files.h"

namespace warpwhy::replay {
namespace {

constexpr uint64_t kFirst = 0x7f00'0000'0000, kSecond = 0x7f00'1000'0000;

/// Every 32-bit word of it is 8.
class FakeGpuMemory final : public RealMemory {
 public:
  std::optional<AddressRange> allocation_at(uint64_t address) override {
    for (const AddressRange& range : allocations) {
      if (range.holds(address)) return range;
    }
    return std::nullopt;
  }

  void read(AddressRange range, std::byte* into) override {
    for (uint64_t at = 0; at < range.bytes; ++at) into[at] = at % 4 == 0 ? std::byte{8} : std::byte{0};
    bytes_read += range.bytes;
  }

  std::optional<sim::Texture> texture(uint64_t /*handle*/) override { return std::nullopt; }

  std::vector<AddressRange> allocations{{kFirst, 64 << 20}, {kSecond, 1 << 20}};
  uint64_t bytes_read = 0;
};

/// Thread i stores to element i * stride, where `stride` is a variable whose initial value is not its real one.
constexpr const char* kScatter = R"(.version 8.0
.target sm_90
.address_size 64
.global .u32 stride = 1;
.entry scatter(.param .u64 out) {
  .reg .b32 %r<4>; .reg .b64 %rd<3>;
  ld.param.u64 %rd0, [out];
  mov.u32 %r0, %tid.x; mov.u32 %r1, %ctaid.x;
  mad.lo.u32 %r0, %r1, 32, %r0;
  ld.global.u32 %r2, [stride];
  mul.lo.u32 %r0, %r0, %r2;
  mad.wide.u32 %rd1, %r0, 4, %rd0;
  st.global.u32 [%rd1], %r0;
  ret;
})";

template <class... Arguments>
std::vector<std::byte> packed(Arguments... arguments) {
  std::vector<std::byte> bytes;
  const auto append = [&bytes](const auto& value) {
    bytes.resize(bytes.size() + sizeof value);
    std::memcpy(&bytes[bytes.size() - sizeof value], &value, sizeof value);
  };
  (append(arguments), ...);
  return bytes;
}

class ReplayerTest : public testing::Test {
 public:
  record::activity::Replay replay(const void* image, const char* name, device::LaunchRequest request) {
    Replayer replayer(gpu::load_gpu(WARPWHY_SOURCE_DIR "/gpus/h100.json"), {.jobs = 2}, limits);
    const ReplayModule module = replayer.load(binary::CodeImage::in_memory(image).read(90),
                                              [](const std::string&) { return 0x7f00'2000'0000; });
    request.kernel = module.code->kernel(name);
    return replayer.run(module, std::move(request), *seen);
  }

  record::activity::Replay scatter(uint32_t blocks, uint64_t out) {
    return replay(kScatter, "scatter", {.grid = {blocks}, .block = {32}, .parameters = packed(out)});
  }

  FakeGpuMemory memory;
  RealMemory* seen = &memory;
  Replayer::Limits limits{.memory = {.whole_bytes = 1 << 20, .piece_bytes = 1 << 16}};
};

TEST_F(ReplayerTest, ReadsRealVariablesAndFetchesOnlyWhatItTouches) {
  const record::activity::Replay result = scatter(4, kFirst);
  EXPECT_EQ(result.execution.totals.global_store_sectors, 4U * 32);
  EXPECT_EQ(result.sampled_blocks, 0U);
  EXPECT_EQ(memory.bytes_read, limits.memory.piece_bytes + 4);
}

TEST_F(ReplayerTest, ASampleIsScaledToTheWholeGrid) {
  const record::Execution whole = scatter(60'000, kFirst).execution;
  limits.warps = 20'000;
  const record::activity::Replay sample = scatter(60'000, kFirst);
  EXPECT_EQ(sample.sampled_blocks, 20'000U);
  EXPECT_EQ(sample.execution.totals, whole.totals);
  EXPECT_EQ(sample.execution.lines, whole.lines);
  EXPECT_EQ(sample.execution.accesses, whole.accesses);
}

TEST_F(ReplayerTest, AnOverrunIsAFaultButAnUnknownAddressIsNoFinding) {
  const std::vector<record::Fault> faults = scatter(1025, kSecond).execution.faults;
  ASSERT_EQ(faults.size(), 1U);
  EXPECT_EQ(faults[0].allocation.value_or(record::AllocationInfo{}).address, kSecond);
  EXPECT_THROW(scatter(1, 0x7f10'0000'0000), Error);
}

TEST_F(ReplayerTest, ACallThroughARealPointerIsNotBlamedOnTheProgram) {
  constexpr const char* kCallThrough = R"(.version 8.0
.target sm_90
.address_size 64
.entry call_through(.param .u64 table) {
  .reg .b64 %rd<2>;
  ld.param.u64 %rd0, [table];
  ld.global.u64 %rd1, [%rd0];
  shape: .callprototype ()_ ();
  call %rd1, (), shape;
  ret;
})";
  const std::string message = error_from(
      [&] { replay(kCallThrough, "call_through", {.grid = {1}, .block = {32}, .parameters = packed(kFirst)}); });
  EXPECT_NE(message.find("--on sim can follow"), std::string::npos) << message;
}

TEST_F(ReplayerTest, StopsAtItsLimitOfMemory) {
  limits.memory.total_bytes = 1 << 17;
  EXPECT_THROW(scatter(1000, kFirst), Error);
}

TEST_F(ReplayerTest, ATritonKernelIsExplainedByItsPythonLines) {
  const std::string cubin = read_file(WARPWHY_SOURCE_DIR "/tests/replay/triton_gather.cubin");
  const record::activity::Replay result =
      replay(cubin.data(), "gather",
             {.grid = {2}, .block = {128}, .parameters = packed(kFirst, kSecond, 2048, 32, uint64_t{0}, uint64_t{0})});
  std::map<int, uint64_t> sectors;
  for (const record::Access& access : result.execution.accesses) {
    EXPECT_EQ(access.source.file, "/home/ada/kernels/demo/tri.py");
    if (access.space == record::Space::kGlobal) sectors[access.source.line] += access.cost;
  }
  EXPECT_EQ(sectors, (std::map<int, uint64_t>{{8, 2048}, {9, 256}}));
}

TEST_F(ReplayerTest, EachNodeOfAGraphSeesWhatTheEarlierOnesWrote) {
  constexpr uint64_t kOwn = 0x7f00'3000'0000;
  GraphMemory graph(memory, 1 << 21);
  seen = &graph;
  graph.fill({.target = 0x7f00'2000'0000, .width = 1, .value = 2, .element_bytes = 4});
  EXPECT_EQ(scatter(1, kSecond).execution.totals.global_store_sectors, 8U);
  graph.allocate({kOwn, 32});
  graph.copy({.target = kOwn, .target_pitch = 12, .source = kSecond + 8, .source_pitch = 16, .width = 8, .height = 2});
  std::array<uint32_t, 6> words{};
  graph.read({kOwn, sizeof words}, reinterpret_cast<std::byte*>(words.data()));
  EXPECT_EQ(words, (std::array<uint32_t, 6>{2, 8, 0, 6, 8, 0}));
  EXPECT_THROW(graph.fill({.target = kFirst, .width = 1 << 20, .element_bytes = 2}), Error);
}

TEST(ReplayPlan, ReplaysNewFormsButOnlyAFewBuffersOfEach) {
  const auto key = [](uint64_t pointer, int scalar, uint64_t uploads = 0) {
    return key_of({.grid = {8}, .block = {32}, .parameters = packed(pointer, scalar)}, uploads);
  };
  ReplayPlan plan(4);
  plan.add(key(kFirst, 1), 1);
  EXPECT_FALSE(plan.wants(key(kFirst, 1)));
  EXPECT_TRUE(plan.wants(key(kFirst, 1, 1)));
  plan.add(key(kSecond, 1), 2);
  plan.add(key(kSecond + 512, 1), 3);
  EXPECT_FALSE(plan.wants(key(kSecond + 1024, 1)));
  EXPECT_EQ(plan.replay_for(key(kSecond + 1024, 1)), 3U);
  EXPECT_EQ(plan.replay_for(key(kFirst, 1)), 1U);
  EXPECT_TRUE(plan.wants(key(kSecond + 4, 1)));
  plan.add(key(kFirst, 2), 4);
  EXPECT_FALSE(plan.wants(key(kFirst, 3)));
  EXPECT_EQ(plan.replay_for(key(kFirst, 3)), 0U);
}

}  // namespace
}  // namespace warpwhy::replay
