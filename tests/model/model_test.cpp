#include "model/model.h"

#include <gtest/gtest.h>

#include "model/warp_path.h"

namespace warpwhy::model {
namespace {

using record::Limit;
using record::MachineOp;
using record::Unit;
using record::Workload;

const gpu::Gpu& h100() {
  static const gpu::Gpu kGpu = gpu::load_gpu(WARPWHY_SOURCE_DIR "/gpus/h100.json");
  return kGpu;
}

/// Every warp runs `body` `trips` times.
Workload looping(uint64_t blocks, uint32_t warps, double trips, std::vector<MachineOp> body) {
  const double executions = trips * static_cast<double>(blocks) * warps;
  const auto length = static_cast<uint32_t>(body.size());
  return {.blocks = blocks,
          .warps_per_block = warps,
          .blocks_per_sm = std::min(32U, 64 / warps),
          .lines = {{}, {"a.cu", 1}, {"a.cu", 2}},
          .ops = std::move(body),
          .nodes = {{.end = 2, .executions = executions}, {.op_count = length, .end = 2, .executions = executions}},
          .warp_kinds = {{trips, trips}},
          .sampled_blocks = {std::vector<uint32_t>(warps)},
          .longest_warp = {trips, trips}};
}

double work_cycles(const record::Prediction& prediction) {
  return (prediction.time_ns - h100().timing.kernel_overhead_ns) * h100().clock_mhz / 1000;
}

constexpr MachineOp kDependentAdd{.unit = Unit::kFp32, .stall = 4, .line = 1};

TEST(Model, EachTensorTypeHasItsOwnRate) {
  using enum record::TensorType;
  const auto flops_of = [](record::TensorType type) {
    const MachineOp product{.unit = Unit::kTensor, .passes = 64, .tensor = {type}};
    return 1000 * 16 * 64 * record::kOperationsInATensorPass /
           work_cycles(predict(looping(132, 16, 1000, {product}), h100()));
  };
  const double half = h100().timing.tensor_flops;
  EXPECT_NEAR(flops_of(kHalf) / half, 1, 0.1);
  EXPECT_NEAR(flops_of(kTf32) / half, 0.5, 0.05);
  EXPECT_NEAR(flops_of(kInt8) / half, 2, 0.2);
  EXPECT_NEAR(flops_of(kFp64), h100().timing.tensor_fp64_flops, 5);
  EXPECT_NEAR(flops_of(kSmallFp64), 128, 5);
}

TEST(Model, AWarpWorksOnUntilItWaitsForItsWgmma) {
  const MachineOp product{.unit = Unit::kTensor, .passes = 2048, .tensor = {.is_async = true, .ends_group = true}};
  const MachineOp add{.unit = Unit::kFp32, .stall = 100}, wait{.unit = Unit::kTensorWait, .passes = 0};
  const MachineOp wait_for_last_but_one{.unit = Unit::kTensorWait, .passes = 1};
  const auto trip_cycles = [](std::vector<MachineOp> body) {
    return work_cycles(predict(looping(132, 4, 1000, std::move(body)), h100())) * h100().timing.wgmma_clock_share /
           1000;
  };
  const double whole = 128 + h100().timing.wgmma_latency;
  EXPECT_NEAR(trip_cycles({product, wait, add}), whole + 100, 5);
  EXPECT_NEAR(trip_cycles({product, add, wait}), whole, 5);
  EXPECT_NEAR(trip_cycles({product, add, wait_for_last_but_one}), 128, 5);
}

TEST(Model, OneWarpOnAChainWaitsForEachResult) {
  const record::Prediction prediction = predict(looping(132, 1, 100'000, {kDependentAdd}), h100());
  EXPECT_NEAR(work_cycles(prediction), 400'000, 8000);
  EXPECT_EQ(prediction.bounds[0].limit, Limit::kLatency);
  EXPECT_EQ(prediction.stalls[0].stall, record::Stall::kDependency);
}

TEST(Model, EnoughWarpsFillTheUnit) {
  const record::Prediction prediction = predict(looping(132, 32, 100'000, {kDependentAdd}), h100());
  EXPECT_NEAR(work_cycles(prediction), 800'000, 16'000);
  EXPECT_EQ(prediction.bounds[0].limit, Limit::kFp32);
  EXPECT_NEAR(prediction.ipc, 4, 0.1);
}

TEST(Model, OperandsInOneBankAreReadOneAfterAnother) {
  const auto cycles = [](record::BankReads reads, record::BankReads reused) {
    return work_cycles(
        predict(looping(132, 4, 100'000, {{.unit = Unit::kFp32, .reads = reads, .reused = reused}}), h100()));
  };
  EXPECT_NEAR(cycles({1, 1}, {}), 100'000, 5000);
  EXPECT_NEAR(cycles({3, 0}, {}), 300'000, 5000);
  EXPECT_NEAR(cycles({3, 0}, {2, 0}), 100'000, 5000);
}

TEST(Model, ABranchCostsMoreWhereTheNextNodeDoesNotFollowIt) {
  const auto cycles = [](uint32_t end_address) {
    Workload workload = looping(132, 1, 10'000, {{.unit = Unit::kBranch, .passes = 0, .stall = 5}});
    workload.nodes[1].end_address = end_address;
    return work_cycles(predict(workload, h100()));
  };
  EXPECT_NEAR(cycles(0), 5 * 10'000, 1000);
  EXPECT_NEAR(cycles(1), h100().timing.branch_latency * 10'000, 1000);
}

TEST(Model, ABranchThatSplitsItsWarpTakesLonger) {
  const auto cycles = [](double split_share) {
    Workload workload = looping(132, 1, 10'000, {{.unit = Unit::kBranch, .passes = 0, .stall = 5}});
    workload.nodes[1].split_share = split_share;
    return work_cycles(predict(workload, h100()));
  };
  EXPECT_NEAR(cycles(0.5) - cycles(0), h100().timing.split_latency * 5000, 1000);
}

TEST(Model, ALargeBlocksBarrierTakesItsArrivalsAndFewPasses) {
  const record::Prediction prediction = predict(looping(264, 32, 1000, {{.unit = Unit::kBarrier}}), h100());
  EXPECT_NEAR(work_cycles(prediction) / 64'000, h100().timing.barrier_arrival_cycles, 0.2);
  const auto in_l1 = std::ranges::find(prediction.bounds, Limit::kL1, &record::Bound::limit);
  EXPECT_NEAR(in_l1->time_ns * h100().clock_mhz / 1000, 2000 * h100().timing.barrier_block_passes, 10);
}

TEST(Model, OneBlockOverAWaveDoublesTheTime) {
  const auto cycles = [](uint64_t blocks) {
    return work_cycles(predict(looping(blocks, 32, 10'000, {kDependentAdd}), h100()));
  };
  EXPECT_NEAR(cycles(133) / cycles(132), 2, 0.05);
  EXPECT_NEAR(cycles(1) / cycles(132), 1, 0.01);
}

TEST(Model, TinyBlocksGoAtTheRateAtWhichTheyStart) {
  const record::Prediction prediction = predict(looping(1'000'000, 1, 1, {kDependentAdd}), h100());
  EXPECT_EQ(prediction.bounds[0].limit, Limit::kBlockStart);
  EXPECT_NEAR(prediction.time_ns / (1e6 * h100().timing.block_start_ns), 1, 0.02);
}

/// Each warp loads 512 bytes from DRAM, and uses them on another line.
Workload streaming(uint64_t blocks, uint32_t warps, double trips) {
  Workload workload = looping(
      blocks, warps, trips,
      {{.unit = Unit::kMemory, .signals = 1, .site = 0, .line = 1}, {.unit = Unit::kFp32, .waits = 1, .line = 2}});
  const double requests = workload.nodes[1].executions;
  workload.sites = {{.line = 1,
                     .requests = requests,
                     .passes = 4 * requests,
                     .sectors = 16 * requests,
                     .l2_sectors = 16 * requests,
                     .l2_requests = 4 * requests,
                     .dram_read_bytes = 512 * requests,
                     .dram_accesses = 8 * requests,
                     .waits_for_l2 = 1,
                     .waits_for_dram = 1}};
  return workload;
}

TEST(Model, AFullGridOfLoadsIsBoundByDram) {
  const Workload workload = streaming(1056, 8, 200);
  const record::Prediction prediction = predict(workload, h100());
  EXPECT_EQ(prediction.bounds[0].limit, Limit::kDram);
  EXPECT_NEAR(prediction.dram_read_bytes / prediction.time_ns / h100().timing.dram_read_gb_per_s, 0.95, 0.05);
  EXPECT_EQ(predict(workload, h100()), prediction);
}

// A GPU's addresses differ from the simulator's, which moves the sampled misses by about this much.
TEST(Model, ATinyChangeInMissesIsATinyChangeInTime) {
  Workload workload = streaming(4096, 32, 1);
  workload.ops.push_back({.unit = Unit::kBarrier, .line = 2});
  ++workload.nodes[1].op_count;
  workload.sites[0].waits_for_dram = 0.6;
  workload.sites[0].dram_read_bytes *= 0.6;
  const double first = predict(workload, h100()).time_ns;
  for (int change = 0; change < 8; ++change) {
    workload.sites[0].waits_for_dram *= 1.0002;
    workload.sites[0].dram_read_bytes *= 1.0002;
    EXPECT_NEAR(predict(workload, h100()).time_ns / first, 1, 0.01);
  }
}

TEST(Model, AWaitIsChargedToTheLoad) {
  const record::Prediction prediction = predict(streaming(1, 1, 200), h100());
  EXPECT_EQ(prediction.bounds[0].limit, Limit::kLatency);
  EXPECT_EQ(prediction.lines[0].source.line, 1);
  EXPECT_GT(prediction.lines[0].share, 0.95);
  EXPECT_EQ(prediction.lines[0].stalls[0].stall, record::Stall::kGlobalMemory);
}

TEST(Model, ALaunchLastsAsLongAsItsLongestWarp) {
  Workload workload = looping(1056, 8, 1, {kDependentAdd});
  workload.longest_warp = {50'000, 50'000};
  EXPECT_NEAR(work_cycles(predict(workload, h100())), 200'000, 12'000);
}

TEST(WarpPath, AnUnrolledBodyIsSpreadOverItsLoop) {
  const Workload workload{
      .nodes = {{.op_count = 1, .end = 1}, {.end = 4}, {.op_count = 1, .end = 3}, {.op_count = 1, .end = 4}}};
  EXPECT_EQ(plan_path(workload, {1, 4, 4, 2}, {1, 1, 1, 1}, 0.25), (std::vector<uint32_t>{0, 2, 2, 3, 2, 2, 3}));
}

}  // namespace
}  // namespace warpwhy::model
