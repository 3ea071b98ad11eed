#include "analysis/observed_launch.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "analysis/access_counter.h"
#include "analysis/barrier_log.h"
#include "analysis/execution_builder.h"
#include "analysis/fault_log.h"
#include "analysis/races/race_checker.h"
#include "gpu/occupancy.h"
#include "sim/isa.h"
#include "sim/launch.h"

namespace warpwhy::analysis {
namespace {

/// The analyses of one host thread.
struct alignas(128) ThreadObserver final : sim::Observer {
  ThreadObserver(const PreparedKernel& kernel, const sim::DeviceMemory& memory, Dim3 block)
      : accesses(*kernel.program), faults(kernel, memory, block), barriers(kernel, block) {}

  void on_access(const sim::Warp& warp, uint32_t site, sim::Space space, uint64_t base,
                 const sim::Pattern& pattern) override {
    accesses.count_one(warp, site, space, {pattern, base, pattern.bytes});
  }
  void on_repeats(uint32_t site, sim::Space space, uint32_t phase, const sim::Pattern& pattern,
                  uint64_t count) override {
    // Any base with that phase will do, so long as no lane's address comes out negative.
    accesses.count(site, space, {pattern, phase + (uint64_t{1} << 24), pattern.bytes}, count);
  }
  void on_bad_access(const sim::Warp& warp, uint32_t site, const sim::BadAccess& access) override {
    faults.record(warp, site, access);
  }
  void on_barrier_opening(const sim::Block& block, uint32_t barrier) override { barriers.record(block, barrier); }

  AccessCounter accesses;
  FaultLog faults;
  BarrierLog barriers;
};

DeviceError error_of(sim::Abort abort, const std::vector<profile::Fault>& faults) {
  const auto is_misaligned = [](const profile::Fault& fault) { return fault.fault == profile::FaultKind::kMisaligned; };
  if (!faults.empty()) {
    return std::all_of(faults.begin(), faults.end(), is_misaligned) ? DeviceError::kMisalignedAddress
                                                                    : DeviceError::kIllegalAddress;
  }
  switch (abort) {
    case sim::Abort::kAssert: return DeviceError::kAssert;
    case sim::Abort::kTrap: return DeviceError::kTrap;
    case sim::Abort::kStackOverflow: return DeviceError::kStackOverflow;
    default: return DeviceError::kNone;
  }
}

class ObservedLaunch final : public RunningLaunch {
 public:
  ObservedLaunch(Device::State& device, LaunchRequest request)
      : device_(device),
        request_(std::move(request)),
        code_(request_.kernel->code),
        kernel_(code_->prepare(!device.options.portable && sim::host_has_avx2())),
        grid_workspace_(request_.cooperative ? allocate_grid_workspace() : 0),
        races_(device.options.check_races
                   ? make_race_checker(kernel_, device.memory, request_.grid, request_.block, request_.parameters)
                   : nullptr),
        launch_(*kernel_.program, configure(), device.memory, device.threads,
                [this]() -> sim::Observer& { return add_observer(); }) {}

  ~ObservedLaunch() override {
    if (grid_workspace_ != 0) device_.memory.free(grid_workspace_);
  }

  LaunchState advance() override {
    switch (launch_.advance()) {
      case sim::Turn::kRunning: return LaunchState::kRunning;
      case sim::Turn::kWaiting: return LaunchState::kWaiting;
      case sim::Turn::kStuck: return LaunchState::kStuck;
      default: return LaunchState::kFinished;
    }
  }

  uint64_t blocks_finished() const override { return launch_.blocks_finished(); }
  std::string describe_waits() const override { return launch_.describe_waits(); }

  LaunchResult result() override {
    AccessTallies accesses;
    FaultLog faults(kernel_, device_.memory, request_.block);
    BarrierLog barriers(kernel_, request_.block);
    for (ThreadObserver& observer : observers_) {
      barriers.add(observer.barriers);
      observer.accesses.add_to(accesses);
      faults.add(observer.faults);
    }
    sim::LaunchOutput output = launch_.output();
    LaunchResult result{.execution = build_execution(kernel_, launch_.counts(), accesses),
                        .output = std::move(output.printed),
                        .error_output = std::move(output.assertions)};
    result.execution.faults = faults.faults();
    result.execution.divergent_barriers = barriers.barriers(launch_.counts());
    result.execution.races_checked = races_ != nullptr;
    if (races_) result.execution.races = races_->races();
    result.error = error_of(launch_.abort(), result.execution.faults);
    return result;
  }

 private:
  uint64_t allocate_grid_workspace() const {
    constexpr uint64_t kWorkspaceBytes = 64;
    return device_.memory.allocate(kWorkspaceBytes, sim::MemoryKind::kVariable, "the grid's barrier").value().address;
  }

  sim::LaunchConfig configure() {
    const gpu::Gpu& gpu = device_.gpu;
    const profile::Kernel& info = request_.kernel->info;
    const gpu::Occupancy occupancy =
        gpu::occupancy(gpu, {static_cast<int>(request_.block.count()), info.registers_per_thread,
                             info.static_shared_bytes + static_cast<int>(request_.dynamic_shared_bytes)});
    return {.grid = request_.grid,
            .block = request_.block,
            .dynamic_shared_bytes = request_.dynamic_shared_bytes,
            .parameters = std::move(request_.parameters),
            .sm_count = static_cast<uint32_t>(gpu.sm_count),
            .warps_per_sm = static_cast<uint32_t>(gpu.limits.threads_per_sm / sim::kLanes),
            .resident_blocks = static_cast<uint64_t>(gpu.sm_count) * std::max(occupancy.blocks_per_sm, 1),
            .launch_id = ++device_.launches,
            .start_cycle = static_cast<uint64_t>(static_cast<double>(request_.start_ns) * gpu.clock_mhz / 1000),
            .clock_ghz = gpu.clock_mhz / 1000,
            .grid_workspace = grid_workspace_,
            .checker = races_.get()};
  }

  sim::Observer& add_observer() {
    const std::lock_guard lock(mutex_);
    return observers_.emplace_back(kernel_, device_.memory, request_.block);
  }

  Device::State& device_;
  LaunchRequest request_;
  std::shared_ptr<Kernel::Code> code_;
  const PreparedKernel& kernel_;
  uint64_t grid_workspace_;
  std::unique_ptr<RaceChecker> races_;
  std::mutex mutex_;
  std::deque<ThreadObserver> observers_;
  sim::Launch launch_;
};

}  // namespace

std::unique_ptr<RunningLaunch> start_launch(Device::State& device, LaunchRequest request) {
  device.writes.clear();
  return std::make_unique<ObservedLaunch>(device, std::move(request));
}

}  // namespace warpwhy::analysis
