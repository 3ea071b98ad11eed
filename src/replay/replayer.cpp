#include "replay/replayer.h"

#include <algorithm>

#include "sim/stray_call.h"
#include "support/error.h"
#include "support/wording.h"

namespace warpwhy::replay {
namespace {

using device::LaunchState;

/// While it lives, the addresses that the simulated device does not have are the mirror's.
class Mirroring {
 public:
  Mirroring(sim::DeviceMemory& memory, Mirror& mirror) : memory_(memory) { memory_.fall_back_on(&mirror); }
  ~Mirroring() { memory_.fall_back_on(nullptr); }
  Mirroring(const Mirroring&) = delete;
  Mirroring& operator=(const Mirroring&) = delete;

 private:
  sim::DeviceMemory& memory_;
};

/// An address far from all that the driver knows may yet be valid, as the device's heap is, and so is no finding.
void place_faults(std::vector<record::Fault>& faults, const Mirror& mirror) {
  for (record::Fault& fault : faults) {
    if (fault.allocation) continue;
    const std::optional<AddressRange> beside = mirror.allocation_beside(fault.address);
    if (!beside)
      fail("it accesses {:#x}, where the driver knows no allocation; --on sim shows whether that is a bug",
           fault.address);
    fault.allocation = record::AllocationInfo{beside->address, beside->bytes};
  }
}

LaunchState advance_replay(device::RunningLaunch& launch) {
  try {
    return launch.advance();
  } catch (const sim::StrayCall&) {
    fail("it calls a virtual function or a function pointer from the GPU's memory; --on sim can follow those");
  }
}

}  // namespace

ReplayModule Replayer::load(binary::DeviceCode code, const VariableFinder& find_variable) {
  ReplayModule module;
  std::vector<std::vector<std::byte>> initial_values;  // Written by loading, and never read: the real ones count.
  module.code =
      device_.load(std::move(code), [&](const std::string& name, uint64_t bytes) -> std::optional<sim::Region> {
        const std::optional<uint64_t> address = find_variable(name);
        if (!address) return std::nullopt;
        module.variables.push_back({*address, bytes});
        return sim::Region{*address, bytes, initial_values.emplace_back(bytes).data()};
      });
  return module;
}

Replayer::Attempt Replayer::attempt(const ReplayModule& module, const device::LaunchRequest& request,
                                    RealMemory& memory) {
  Mirror mirror(memory, module.variables, limits_.memory);
  const Mirroring mirroring(device_.memory(), mirror);
  const auto deadline = std::chrono::steady_clock::now() + limits_.time / 2;
  const std::unique_ptr<device::RunningLaunch> launch = device_.start(request);
  for (LaunchState state{}; (state = advance_replay(*launch)) != LaunchState::kFinished;) {
    if (state == LaunchState::kStuck)
      fail("it waits for the host, for another kernel, or for blocks outside the sample");
    if (std::chrono::steady_clock::now() > deadline) return {std::nullopt, launch->blocks_finished()};
  }
  device::LaunchResult result = launch->result();
  stores_ = std::move(result.stores);
  record::Execution& execution = result.execution;
  if (execution.index_overflows.empty()) place_faults(execution.faults, mirror);
  mirror.hand_back();
  const uint64_t blocks = launch->blocks_finished();
  return {record::activity::Replay{blocks < request.grid.count() ? blocks : 0, std::move(execution)}};
}

record::activity::Replay Replayer::run(const ReplayModule& module, device::LaunchRequest request, RealMemory& memory) {
  const uint64_t warps_per_block = (request.block.count() + gpu::kWarpSize - 1) / gpu::kWarpSize;
  // The blocks of a cooperative launch all wait for one another.
  if (!request.cooperative) request.most_blocks = std::max<uint64_t>(limits_.warps / warps_per_block, 1);
  Attempt outcome = attempt(module, request, memory);
  if (!outcome.replay && !request.cooperative && outcome.blocks_finished > 1) {
    request.most_blocks = outcome.blocks_finished / 2;
    outcome = attempt(module, request, memory);
  }
  if (!outcome.replay) fail("it is over its time budget of {} s", short_decimal(limits_.time.count()));
  return std::move(*outcome.replay);
}

}  // namespace warpwhy::replay
