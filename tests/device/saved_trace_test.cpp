// A launch's saved trace is all that the model needs to give the launch's prediction again.
#include <gtest/gtest.h>

#include <cstring>

#include "device/compute_engine.h"
#include "model/model.h"
#include "support/error.h"
#include "support/files.h"
#include "support/temp_folder.h"

namespace warpwhy::device {
namespace {

/// Each thread loads a word from a scattered place. The odd ones then add it to the first word, three times.
constexpr const char* kGather = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .entry gather(.param .u64 data) {
  .reg .pred %p<3>;
  .reg .b32 %r<8>;
  .reg .f32 %f<3>;
  .reg .b64 %rd<5>;
  ld.param.u64 %rd1, [data];
  cvta.to.global.u64 %rd2, %rd1;
  mov.u32 %r1, %tid.x;
  mov.u32 %r2, %ctaid.x;
  mad.lo.s32 %r3, %r2, 128, %r1;
  mul.lo.s32 %r4, %r3, 1640531527;
  shr.u32 %r5, %r4, 12;
  mad.wide.u32 %rd3, %r5, 4, %rd2;
  ld.global.f32 %f1, [%rd3+4];
  and.b32 %r6, %r1, 1;
  setp.eq.s32 %p1, %r6, 0;
  @%p1 bra DONE;
LOOP:
  atom.global.add.f32 %f2, [%rd2], %f1;
  add.s32 %r6, %r6, 1;
  setp.lt.s32 %p2, %r6, 4;
  @%p2 bra LOOP;
DONE:
  ret;
}
)";

class SavedTrace : public testing::Test {
 public:
  /// Launches twice, so that the second launch finds its data in L2.
  void SetUp() override {
    ComputeEngine engine(h100, {.checks = record::Checks::kNone, .trace_folder = folder.path()});
    const std::unique_ptr<Module> module = engine.load({.ptx = {kGather}});
    const uint64_t data = engine.memory().allocate(8 << 20, sim::MemoryKind::kVariable, "data").value().address;
    LaunchRequest request{.kernel = module->kernel("gather"), .grid = {200, 1, 1}, .block = {128, 1, 1}};
    request.parameters.resize(sizeof data);
    std::memcpy(request.parameters.data(), &data, sizeof data);
    for (int count = 0; count < 2; ++count) {
      const std::unique_ptr<RunningLaunch> launch = engine.start(request);
      while (launch->advance() != LaunchState::kFinished) {
      }
      predictions.push_back(launch->result().execution.prediction.value());
    }
  }

  record::Trace load(const char* name) const { return record::load_trace(folder.path() / name); }

  gpu::Gpu h100 = gpu::load_gpu(WARPWHY_SOURCE_DIR "/gpus/h100.json");
  TempFolder folder;
  std::vector<record::Prediction> predictions;
};

TEST_F(SavedTrace, GivesTheTimeOfItsLaunch) {
  EXPECT_EQ(load("000001.trace").kernel->mangled_name, "gather");
  EXPECT_EQ(model::predict(load("000001.trace"), h100), predictions[0]);
  EXPECT_EQ(model::predict(load("000002.trace"), h100), predictions[1]);
  EXPECT_LT(predictions[1].dram_read_bytes, predictions[0].dram_read_bytes / 2);
}

TEST_F(SavedTrace, FollowsAChangeToAFittedConstant) {
  h100.timing.float_atomic_same_address_ns *= 2;
  EXPECT_NEAR(model::predict(load("000001.trace"), h100).time_ns / predictions[0].time_ns, 2, 0.1);
}

TEST_F(SavedTrace, GivesTheSameTimeWithAGpuFileThatHasNoFittedConstants) {
  gpu::Gpu old = gpu::load_gpu(WARPWHY_SOURCE_DIR "/tests/data/schema1/gpu-shipped-h100.json");
  old.timing.p90_time_error = h100.timing.p90_time_error;  // It sets the range, and is the file's own.
  EXPECT_EQ(model::predict(load("000001.trace"), old), predictions[0]);
}

TEST_F(SavedTrace, IsRefusedIfCutShortOrNoTrace) {
  const std::string bytes = read_file(folder.path() / "000001.trace");
  write_file(folder.path() / "short", bytes.substr(0, bytes.size() - 1));
  write_file(folder.path() / "other", kGather);
  EXPECT_THROW(load("short"), Error);
  EXPECT_THROW(load("other"), Error);
}

}  // namespace
}  // namespace warpwhy::device
