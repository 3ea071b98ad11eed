#include "gpu/occupancy.h"

#include <cuda_occupancy.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "gpu/architecture.h"
#include "gpu/occupancy_changes.h"
#include "gpu/shipped.h"

namespace warpwhy::gpu {
namespace {

constexpr int kKiB = 1024;

cudaOccResult toolkit_occupancy(const Gpu& gpu, const BlockNeeds& needs) {
  cudaOccDeviceProp device;
  device.computeMajor = gpu.major;
  device.computeMinor = gpu.minor;
  device.maxThreadsPerBlock = gpu.limits.threads_per_block;
  device.maxThreadsPerMultiprocessor = gpu.limits.threads_per_sm;
  device.regsPerBlock = gpu.limits.registers_per_block;
  device.regsPerMultiprocessor = gpu.limits.registers_per_sm;
  device.warpSize = kWarpSize;
  device.sharedMemPerBlock = gpu.limits.shared_per_block;
  device.sharedMemPerMultiprocessor = gpu.limits.shared_per_sm;
  device.numSms = gpu.sm_count;
  device.sharedMemPerBlockOptin = gpu.limits.shared_per_block_optin;
  device.reservedSharedMemPerBlock = gpu.limits.shared_reserved_per_block;

  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = gpu.limits.threads_per_block;
  kernel.numRegs = needs.registers_per_thread;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = needs.shared_bytes;
  kernel.numBlockBarriers = 1;

  cudaOccDeviceState state;
  state.carveoutConfig = needs.carveout_percent;
  cudaOccResult result{};
  EXPECT_EQ(
      cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, needs.threads, needs.shared_bytes),
      CUDA_OCC_SUCCESS);
  return result;
}

::testing::AssertionResult agrees_with_toolkit(const Gpu& gpu, const BlockNeeds& needs) {
  constexpr std::array<unsigned, 4> kFactors = {OCC_LIMIT_WARPS, OCC_LIMIT_BLOCKS, OCC_LIMIT_REGISTERS,
                                                OCC_LIMIT_SHARED_MEMORY};
  const Occupancy ours = occupancy(gpu, needs);
  const cudaOccResult theirs = toolkit_occupancy(gpu, needs);
  unsigned factors = 0;
  for (const Resource resource : ours.limited_by) factors |= kFactors.at(static_cast<size_t>(resource));
  const unsigned their_factors = theirs.limitingFactors & (kFactors[0] | kFactors[1] | kFactors[2] | kFactors[3]);
  if (ours.blocks_per_sm == theirs.activeBlocksPerMultiprocessor && factors == their_factors) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << fmt::format(
             "capability {}, {} threads, {} registers, {} bytes, carve-out {}: {} blocks (limits {}) for {} (limits "
             "{})",
             gpu.capability(), needs.threads, needs.registers_per_thread, needs.shared_bytes, needs.carveout_percent,
             ours.blocks_per_sm, factors, theirs.activeBlocksPerMultiprocessor, their_factors);
}

void expect_agreement(const Gpu& gpu) {
  for (int threads = 32; threads <= 1056; threads += 32) {
    for (int registers = 0; registers <= gpu.limits.registers_per_thread; ++registers)
      ASSERT_TRUE(agrees_with_toolkit(gpu, {threads, registers}));
  }
  std::mt19937 random(1);
  const auto below = [&random](int limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 20000; ++trial) {
    const int bytes = below(2) == 0 ? below(240 * kKiB) : below(24) * 512 + below(3);
    ASSERT_TRUE(agrees_with_toolkit(gpu, {1 + below(1030), below(std::min(100, gpu.limits.registers_per_thread)), bytes,
                                          below(2) == 0 ? -1 : below(101)}));
  }
}

TEST(Occupancy, IsTheToolkitsOnEveryShippedGpu) {
  const std::vector<std::string> names = list_gpus(WARPWHY_SOURCE_DIR "/gpus");
  ASSERT_FALSE(names.empty());
  for (const std::string& name : names) {
    const Gpu gpu = shipped_gpu(name);
    if (gpu.major >= 3) expect_agreement(gpu);  // The toolkit knows none that are older.
  }
}

TEST(Occupancy, IsTheToolkitsOnEveryCapabilityThatItKnows) {
  for (const int capability : known_capabilities()) {
    if (capability >= 30) expect_agreement(of_capability(capability));
  }
}

TEST(Occupancy, FollowsTheOldestCardsOwnRules) {
  // 8,192 registers hold three blocks at 10 a thread, and two at 11. Three warps are given the registers of four.
  EXPECT_EQ(occupancy(shipped_gpu("9600gso"), {256, 10}).blocks_per_sm, 3);
  EXPECT_EQ(occupancy(shipped_gpu("9600gso"), {256, 11}).blocks_per_sm, 2);
  EXPECT_EQ(occupancy(shipped_gpu("c1060"), {96, 32}).blocks_per_sm, 4);
  EXPECT_EQ(occupancy(shipped_gpu("c2070"), {256, 20}).fraction, 1);
  EXPECT_EQ(occupancy(shipped_gpu("c2070"), {256, 21}).blocks_per_sm, 5);
}

TEST(OccupancyChanges, AreTheLeastThatHelp) {
  const Gpu gpu = shipped_gpu("h100");
  const auto nearest = [&gpu](const BlockNeeds& needs) { return nearest_improvements(gpu, needs).at(0).needs; };
  EXPECT_EQ(nearest({256, 33}), (BlockNeeds{256, 32}));
  EXPECT_EQ(nearest({1024, 32, 116 * kKiB}), (BlockNeeds{1024, 32, 113 * kKiB}));
  EXPECT_EQ(nearest({32, 32}), (BlockNeeds{64, 32}));
  EXPECT_EQ(nearest({1024, 34, 116 * kKiB}), (BlockNeeds{1024, 32, 113 * kKiB}));
  EXPECT_EQ(nearest({1024, 65}), (BlockNeeds{1024, 64}));
  EXPECT_TRUE(nearest_improvements(gpu, {256, 32}).empty());
}

TEST(Occupancy, GivesWarpsFractionAndLimit) {
  const Occupancy result = occupancy(shipped_gpu("h100"), {.threads = 256, .registers_per_thread = 64});
  EXPECT_EQ(result.blocks_per_sm, 4);
  EXPECT_EQ(result.warps_per_sm, 32);
  EXPECT_EQ(result.fraction, 0.5);
  EXPECT_EQ(result.limited_by, std::vector{Resource::kRegisters});
}

TEST(Occupancy, IsZeroWithoutThreadsOrLimits) {
  EXPECT_EQ(occupancy(shipped_gpu("h100"), {}).blocks_per_sm, 0);
  EXPECT_EQ(occupancy(Gpu{}, {.threads = 32}).blocks_per_sm, 0);
}

}  // namespace
}  // namespace warpwhy::gpu
