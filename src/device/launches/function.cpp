#include "device/launches/function.h"

#include <array>

#include "device/launches/clusters.h"
#include "device/launches/launch_limits.h"
#include "device/launches/reshape.h"

namespace warpwhy::device {
namespace {

int max_threads_with(int registers_per_thread, const gpu::Gpu& gpu) {
  int threads = gpu.limits.threads_per_block;
  while (threads > 0 && gpu::occupancy(gpu, {threads, registers_per_thread}).blocks_per_sm == 0)
    threads -= gpu::kWarpSize;
  return threads;
}

int carveout_for(CacheConfig config) { return std::array{-1, 100, 0, 50}.at(static_cast<size_t>(config)); }

/// Applies --block. Thrust and CUB build their block sizes into their kernels, and so keep them.
GridShape with_wanted_block(const Device& device, const Function& function, const GridShape& asked) {
  const std::optional<Dim3>& wanted = device.settings().block;
  const bool is_library = function.kernel->info.is_library();
  if (!wanted || !function.recorded || is_library || asked.grid.count() == 0 || asked.block.count() == 0) return asked;
  return reshape(asked, *wanted, function.max_dynamic_shared_bytes);
}

}  // namespace

Function::Function(const Device& device, const Kernel& loaded, Handle program_name)
    : kernel(&loaded),
      handle(program_name),
      recorded(device.records_kernel(loaded.info.name)),
      max_threads_by_registers(max_threads_with(loaded.info.registers_per_thread, device.gpu())),
      max_dynamic_shared_bytes(device.gpu().limits.shared_per_block - loaded.info.static_shared_bytes) {}

gpu::BlockNeeds block_needs(Device& device, const Function& function, int threads, int dynamic_shared_bytes) {
  int carveout = function.carveout_percent;
  if (carveout < 0) carveout = carveout_for(function.cache_config);
  if (carveout < 0) carveout = carveout_for(device.cache_config);
  const record::Kernel& info = function.kernel->info;
  return {threads, info.registers_per_thread, info.static_shared_bytes + dynamic_shared_bytes, carveout};
}

KernelLaunch checked_launch(Device& device, const Function& function, const LaunchShape& shape, void* const* arguments,
                            int host_site) {
  const auto [grid, block, shared_bytes] =
      with_wanted_block(device, function, {shape.grid, shape.block, shape.dynamic_shared_bytes});
  check_launch(device.gpu(), function, grid, block, shared_bytes);
  const std::optional<Dim3> cluster = checked_cluster(device.gpu(), function, shape.cluster);
  if (cluster) check_whole_clusters(grid, *cluster);
  check_stack(device.gpu(), function.kernel->info.stack_bytes);
  gpu::BlockNeeds needs =
      block_needs(device, function, static_cast<int>(block.count()), static_cast<int>(shared_bytes));
  if (shape.carveout_percent >= 0) needs.carveout_percent = shape.carveout_percent;
  if (shape.cooperative) check_cooperative_launch(device.gpu(), grid, needs);

  LaunchRequest request{.kernel = function.kernel,
                        .grid = grid,
                        .block = block,
                        .dynamic_shared_bytes = static_cast<uint32_t>(shared_bytes),
                        .carveout_percent = needs.carveout_percent,
                        .cooperative = shape.cooperative,
                        .parameters = pack_parameters(function.kernel->parameters, arguments),
                        .stack_limit = device.stack_limit,
                        .cluster = cluster,
                        .starts_early = shape.starts_early};
  KernelLaunch launch{std::move(request), host_site >= 0 ? host_site : device.host().call_site(), function.recorded,
                      function.handle};
  if (block != shape.block) {
    launch.asked_grid = shape.grid;
    launch.asked_block = shape.block;
  }
  return launch;
}

}  // namespace warpwhy::device
