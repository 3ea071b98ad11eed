// What a launch costs when its kernel does nothing, and how fast blocks start.
#include "bench/groups.h"
#include "support/wording.h"

namespace warpwhy::bench {
namespace {

/// Launches the empty kernel. Only the last of a batch is counted, because counting takes time that depends on where
/// the counter lies.
class EmptyLaunches {
 public:
  void queue(uint64_t launches, uint64_t blocks = 1, int threads = 32) {
    for (uint64_t i = 1; i < launches; ++i) launch(empty_kernel(), blocks, threads, {});
    launch(empty_kernel(), blocks, threads, {.results = counter_.data()});
    ++batches_;
  }

  void expect_all_ran() const { expect_result(counter_.read<uint32_t>().front() == batches_, "empty launches"); }

 private:
  Buffer counter_{sizeof(uint32_t)};
  uint64_t batches_ = 0;
};

/// Behind a long kernel the host gets ahead, and the launches then follow one another as fast as the GPU can take them.
Statistic seconds_when_queued(const Harness& harness, EmptyLaunches& empty) {
  const uint64_t launches = harness.sized(200, 2);
  const Buffer results(32 * sizeof(float));
  return harness.measure([&] {
    launch(loop_kernel(), 1, 32, {.results = results.data(), .rounds = harness.rounds_for(50)});
    return seconds_on_device([&] { empty.queue(launches); }) / launches;
  });
}

void measure_launch_cost(Harness& harness, EmptyLaunches& empty) {
  const auto seconds_each = [&](uint64_t batches, uint64_t launches) {
    const auto run_batches = [&] {
      for (uint64_t batch = 0; batch < batches; ++batch) {
        empty.queue(launches);
        synchronise();
      }
    };
    return harness.measure_on_host([&] { return seconds_on_host(run_batches) / (batches * launches); });
  };
  harness.begin_table("An empty kernel");
  const Statistic back_to_back = seconds_each(1, harness.sized(5000, 2));
  harness.report("launched back to back", times(back_to_back, 1e6), "us");
  harness.save("launch_gap_ns", back_to_back.median * 1e9, "5,000 empty launches, back to back");
  harness.report("launched and waited for", times(seconds_each(harness.sized(500, 2), 1), 1e6), "us");
  const Statistic queued = seconds_when_queued(harness, empty);
  harness.report("already queued: the GPU's part", times(queued, 1e6), "us");
  harness.save("kernel_overhead_ns", queued.median * 1e9, "empty kernels that wait in the GPU's queue");
}

void measure_block_starts(Harness& harness, EmptyLaunches& empty) {
  harness.begin_table("Starting empty blocks, on the whole GPU");
  const uint64_t blocks = harness.sms() * harness.sized(16384, 4);
  for (const int threads : {32, 128, 256, 512, 1024}) {
    const Statistic seconds = times(harness.time([&] { empty.queue(1, blocks, threads); }), 1.0 / blocks);
    harness.report(count_of(threads, "thread"), divided_into(1e-6, seconds), "blocks/us");
    if (threads == 32) harness.save("block_start_ns", seconds.median * 1e9, "one launch of many empty blocks");
  }
}

}  // namespace

void measure_launch(Harness& harness) {
  EmptyLaunches empty;
  measure_launch_cost(harness, empty);
  measure_block_starts(harness, empty);
  empty.expect_all_ran();
}

}  // namespace warpwhy::bench
