// This simulates the timing of blocks on one SM, instruction by instruction.
//
// Each scheduler stays with one warp until that stalls or yields, and then takes its youngest warp that is ready. A
// warp keeps to the stalls and scoreboards that ptxas wrote into the code, and waits for its unit, the banks of
// registers, the memory queues and barriers. Each cycle that it loses is charged to a cause and a line.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "model/memory_system.h"

namespace warpwhy::model {

inline constexpr size_t kStallKinds = static_cast<size_t>(record::Stall::kNotSelected) + 1;

struct SmPlan {
  uint32_t blocks = 0, resident_blocks = 0, warps_per_block = 0;
  uint32_t most_blocks = 0;   ///< See BlockRoom.
  double start_interval = 0;  ///< The least number of cycles between two blocks' starts.
  /// Gives the nodes that a warp of a block runs, in order.
  std::function<std::vector<uint32_t>(uint32_t block, uint32_t warp)> path;
  std::vector<double> kept;  ///< For each node, the share of its executions that the paths have kept.
  uint32_t seed = 0;         ///< It decides which requests hit and how long DRAM takes.
  /// Each simulated scheduler stands for so many, and `warps_per_block` leaves out the others' warps.
  uint32_t alike_schedulers = 1;
};

struct SmOutcome {
  double cycles = 0;
  double draining = 0;  ///< The queues need this many cycles more after the last warp has ended.
  double warp_cycles = 0;
  double stretch = 1;  ///< Warps would have taken this many times as long on their whole paths.
  std::vector<double> block_starts;
  std::vector<std::array<double, kStallKinds>> lost;  ///< The warp cycles that were lost, by line and cause.
  std::array<double, kStallKinds> tensor_idle{};      ///< Those of warps that multiply, while their tensor core idled.
};

SmOutcome simulate_sm(const record::Workload& workload, const gpu::Gpu& gpu, const SmPlan& plan, MemorySystem memory);

}  // namespace warpwhy::model
