#include "device/device.h"

#include <gtest/gtest.h>

#include <array>

#include "device/launches/function.h"
#include "device/memory/allocations.h"
#include "device/memory/transfers.h"
#include "device/streams/events.h"
#include "journal_host.h"

#if defined(CUDART_VERSION) || defined(CUDA_VERSION)
#error "A device must be usable without CUDA's headers."
#endif

namespace warpwhy::device {
namespace {

/// Thread i stores i * factor to element i.
constexpr const char* kScale = R"(.version 8.0
.target sm_75
.address_size 64
.entry scale(.param .u64 out, .param .u32 factor) {
  .reg .b32 %r<3>; .reg .b64 %rd<2>;
  ld.param.u64 %rd0, [out];
  ld.param.u32 %r1, [factor];
  mov.u32 %r0, %tid.x;
  mul.lo.u32 %r2, %r0, %r1;
  mad.wide.u32 %rd1, %r0, 4, %rd0;
  st.global.u32 [%rd1], %r2;
  ret;
})";

/// A device with the kernel loaded, and a buffer of 32 elements.
struct Card {
  explicit Card(const std::string& name)
      : device(gpu::load_gpu(WARPWHY_SOURCE_DIR "/gpus/" + name + ".json"), {}, host) {}

  void launch(const std::shared_ptr<Stream>& stream, uint32_t threads, uint32_t factor) {
    const std::array<void*, 2> arguments{&buffer, &factor};
    device.submit(stream, checked_launch(device, scale, {.block = {threads}}, arguments.data()));
  }

  uint32_t element(uint64_t index) {
    uint32_t value = 0;
    submit_copy(device, {address_of(&value)}, {buffer + 4 * index}, {4}, Direction::kInferred,
                {device.legacy_stream()});
    return value;
  }

  JournalHost host;
  Device device;
  std::unique_ptr<Module> module = device.load(binary::DeviceCode{.ptx = {kScale}});
  Function scale{device, *module->kernel("scale"), {}};
  uint64_t buffer = allocate(device, "allocate", 128, {});
};

template <class Action>
Status status_of(const Action& action) {
  try {
    action();
    return Status::kSuccess;
  } catch (const Refusal& refusal) {
    return refusal.code();
  }
}

TEST(Device, TwoInOneProcessEachRunAndRecordTheirOwnLaunches) {
  Card first("h100"), second("t4");
  first.launch(first.device.legacy_stream(), 32, 3);
  second.launch(second.device.legacy_stream(), 32, 5);
  second.launch(second.device.legacy_stream(), 32, 7);

  EXPECT_EQ(first.element(10), 30U);
  EXPECT_EQ(second.element(10), 70U);
  EXPECT_EQ(first.host.read_record().launches.size(), 1U);
  EXPECT_EQ(second.host.read_record().launches.size(), 2U);
}

TEST(Device, ASmallOverrunIsRecordedButFailsNothing) {
  Card card("h100");
  card.launch(card.device.legacy_stream(), 64, 3);
  EXPECT_EQ(card.element(31), 93U);
  EXPECT_EQ(card.host.read_record().executions.at(0).faults.at(0).count, 32U);
}

TEST(Device, AFailedKernelSpoilsOnlyItsOwnDevice) {
  Card failing("h100"), other("h100");
  failing.buffer += 4 << 20;
  failing.launch(failing.device.legacy_stream(), 32, 1);
  failing.buffer -= 4 << 20;
  other.launch(other.device.legacy_stream(), 32, 2);

  EXPECT_EQ(status_of([&] { failing.element(0); }), Status::kIllegalAddress);
  EXPECT_EQ(failing.device.sticky_error(), Status::kIllegalAddress);
  EXPECT_EQ(other.element(31), 62U);
}

TEST(Device, RefusesWhatACardWould) {
  Card card("h100");
  EXPECT_EQ(status_of([&] { card.launch(card.device.legacy_stream(), 2048, 1); }), Status::kInvalidConfiguration);
  EXPECT_EQ(status_of([&] { free_memory(card.device, card.buffer + 4, sim::MemoryKind::kDevice); }),
            Status::kInvalidValue);
}

TEST(Device, EventsAroundALaunchReadItsPredictedTime) {
  Card card("h100");
  Device& device = card.device;
  const Handle start = device.events().add({}), end = device.events().add({});
  record_event(device, start, device.legacy_stream());
  card.launch(device.legacy_stream(), 32, 1);
  record_event(device, end, device.legacy_stream());
  device.synchronize(work_to_await(device, end));

  const double predicted_ns = card.host.read_record().executions.at(0).prediction.value().time_ns;
  EXPECT_NEAR(static_cast<double>(elapsed_ns(device, start, end).value()), predicted_ns, 1);
}

TEST(Device, ACapturedLaunchRunsOnlyWithItsGraph) {
  Card card("h100");
  Device& device = card.device;
  const std::shared_ptr<Stream> stream = device.make_stream(StreamKind::kBlocking, 0);
  device.captures().begin(stream, CaptureMode::kGlobal, device.graphs().create(), {});
  card.launch(stream, 32, 9);
  ExecutableGraph graph(device.graphs().clone(*device.captures().end(stream)), 0);
  EXPECT_EQ(card.element(2), 0U);

  graph.launch(device, stream);
  EXPECT_EQ(card.element(2), 18U);
}

}  // namespace
}  // namespace warpwhy::device
