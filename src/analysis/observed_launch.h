#pragma once

#include <memory>

#include "analysis/device.h"
#include "sim/thread_pool.h"

namespace warpwhy::analysis {

/// What a device keeps from launch to launch.
struct Device::State {
  State(gpu::Gpu device_gpu, const DeviceOptions& device_options);

  gpu::Gpu gpu;
  DeviceOptions options;
  sim::DeviceMemory memory;
  sim::ThreadPool threads;
  uint64_t launches = 0;
  std::vector<std::pair<uint64_t, uint64_t>> writes;  ///< Since the last launch: addresses and sizes.
};

std::unique_ptr<RunningLaunch> start_launch(Device::State& device, LaunchRequest request);

}  // namespace warpwhy::analysis
