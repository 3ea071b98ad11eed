#include "gpu/occupancy.h"

#include <cuda_occupancy.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "gpu/catalog.h"

namespace warpwhy::gpu {
namespace {

constexpr int kKiB = 1024;

Gpu shipped_gpu(const std::string& name) { return load_gpu(find_gpu_file(name, WARPWHY_SOURCE_DIR "/gpus")); }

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
    for (int registers = 0; registers <= 255; ++registers) ASSERT_TRUE(agrees_with_toolkit(gpu, {threads, registers}));
  }
  std::mt19937 random(1);
  const auto below = [&random](int limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 20000; ++trial) {
    const int bytes = below(2) == 0 ? below(240 * kKiB) : below(24) * 512 + below(3);
    ASSERT_TRUE(agrees_with_toolkit(gpu, {1 + below(1030), below(100), bytes, below(2) == 0 ? -1 : below(101)}));
  }
}

Gpu of_capability(int major, int minor, int threads, int blocks, int shared_kib,
                  const std::vector<int>& carveouts_kib) {
  Gpu gpu = shipped_gpu("h100");
  gpu.major = major;
  gpu.minor = minor;
  Limits& limits = gpu.limits;
  limits.threads_per_sm = threads;
  limits.blocks_per_sm = blocks;
  limits.shared_per_sm = shared_kib * kKiB;
  limits.shared_reserved_per_block = major >= 8 ? kKiB : 0;
  limits.shared_per_block_optin = major >= 7 ? limits.shared_per_sm - limits.shared_reserved_per_block : 0;
  limits.shared_allocation_unit = major >= 8 ? 128 : 256;
  limits.register_partitions = gpu.capability() == 60 ? 2 : 4;
  limits.shared_carveouts.clear();
  for (const int kib : carveouts_kib) limits.shared_carveouts.push_back(kib * kKiB);
  return gpu;
}

TEST(Occupancy, IsTheToolkitsOnEveryShippedGpu) {
  const std::vector<std::string> names = list_gpus(WARPWHY_SOURCE_DIR "/gpus");
  ASSERT_FALSE(names.empty());
  for (const std::string& name : names) {
    const Gpu gpu = shipped_gpu(name);
    if (gpu.major >= 3) expect_agreement(gpu);  // The toolkit knows none that are older.
  }
}

TEST(Occupancy, IsTheToolkitsOnOtherGenerations) {
  expect_agreement(of_capability(3, 5, 2048, 16, 48, {}));
  expect_agreement(of_capability(6, 0, 2048, 32, 64, {}));
  expect_agreement(of_capability(7, 0, 2048, 32, 96, {0, 8, 16, 32, 64, 96}));
  expect_agreement(of_capability(7, 5, 1024, 16, 64, {32, 64}));
  expect_agreement(of_capability(8, 6, 1536, 16, 100, {0, 8, 16, 32, 64, 100}));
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
