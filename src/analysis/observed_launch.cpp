#include "analysis/observed_launch.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "analysis/access_counter.h"
#include "analysis/barrier_log.h"
#include "analysis/caches/l1_model.h"
#include "analysis/execution_builder.h"
#include "analysis/fault_log.h"
#include "analysis/races/race_checker.h"
#include "analysis/scale_up.h"
#include "analysis/workload_builder.h"
#include "gpu/occupancy.h"
#include "sim/isa.h"
#include "sim/launch.h"

namespace warpwhy::analysis {
namespace {

/// The analyses of one host thread.
struct alignas(128) ThreadObserver final : sim::Observer {
  ThreadObserver(const PreparedKernel& kernel, const sim::DeviceMemory& memory, Dim3 block, TimingObserver for_timing)
      : accesses(*kernel.program, kernel.machine_code.merges),
        faults(kernel, memory, block),
        barriers(kernel, block),
        timing(std::move(for_timing)) {}

  bool on_block_start(const sim::Block& block) override { return timing.is_sampled(block); }
  uint64_t tracing_horizon() const override { return timing.sample().horizon(); }
  void on_block_end(const sim::Block& block) override { timing.on_block_end(block); }
  void on_segment(const sim::Warp& warp, uint32_t segment, sim::Mask /*lanes*/) override {
    timing.on_segment(warp, segment);
  }
  void on_access(const sim::Warp& warp, uint32_t site, sim::Space space, uint64_t base,
                 const sim::Pattern& pattern) override {
    accesses.count_one(warp, site, space, {pattern, base, pattern.bytes});
    timing.on_access(warp, site, space, {pattern, base, pattern.bytes});
  }
  void on_visits(uint32_t site, const sim::Pattern& pattern, std::span<const sim::Visit> visits) override {
    timing.on_visits(site, pattern, visits);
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
  TimingObserver timing;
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

gpu::BlockNeeds needs_of(const LaunchRequest& request) {
  const profile::Kernel& info = request.kernel->info;
  return {static_cast<int>(request.block.count()), info.registers_per_thread,
          info.static_shared_bytes + static_cast<int>(request.dynamic_shared_bytes), request.carveout_percent};
}

Sample::Shape shape_of(const LaunchRequest& request, const gpu::Gpu& gpu) {
  return {.blocks = std::min(request.grid.count(), request.most_blocks > 0 ? request.most_blocks : UINT64_MAX),
          .warps_per_block = static_cast<uint32_t>((request.block.count() + sim::kLanes - 1) / sim::kLanes),
          .blocks_per_sm = static_cast<uint32_t>(std::max(gpu::occupancy(gpu, needs_of(request)).blocks_per_sm, 1)),
          .sm_count = static_cast<uint32_t>(gpu.sm_count)};
}

class ObservedLaunch final : public RunningLaunch {
 public:
  ObservedLaunch(Device::State& device, LaunchRequest request)
      : device_(device),
        request_(std::move(request)),
        code_(request_.kernel->code),
        kernel_(code_->prepare(device.gpu, !device.options.portable && sim::host_has_avx2())),
        shape_(shape_of(request_, device.gpu)),
        sample_(shape_, kernel_.program->segments.size()),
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
    drop_merged_requests(kernel_.machine_code.merges, accesses);
    sim::LaunchOutput output = launch_.output();
    const sim::ExecutionCounts counts = launch_.counts();
    LaunchResult result{.execution = build_execution(kernel_, counts, accesses),
                        .output = std::move(output.printed),
                        .error_output = std::move(output.assertions)};
    result.execution.faults = faults.faults();
    result.execution.divergent_barriers = barriers.barriers(counts);
    result.execution.races_checked = races_ != nullptr;
    if (races_) result.execution.races = races_->races();
    add_prediction(counts, accesses, result.execution);
    result.error = error_of(launch_.abort(), result.execution.faults);
    return result;
  }

 private:
  void add_prediction(const sim::ExecutionCounts& counts, const AccessTallies& accesses,
                      profile::Execution& execution) {
    TimingObserver& observed = observers_.front().timing;
    for (size_t index = 1; index < observers_.size(); ++index) observed.add(observers_[index].timing);
    if (device_.options.flushes_caches) device_.l2.flush();
    const gpu::Gpu& gpu = device_.gpu;
    const gpu::BlockNeeds needs = needs_of(request_);
    const uint64_t turns = (shape_.blocks + shape_.sm_count - 1) / shape_.sm_count;
    const auto together = static_cast<double>(std::min<uint64_t>(turns, shape_.blocks_per_sm));
    const CacheSetting caches{.gpu = gpu,
                              .l2 = device_.l2,
                              .l1_bytes = l1_capacity(gpu, needs.shared_bytes, static_cast<int>(shape_.blocks_per_sm),
                                                      needs.carveout_percent),
                              .local_bytes_per_sm = together * needs.threads * request_.kernel->info.stack_bytes,
                              .busy_sms = static_cast<double>(std::min<uint64_t>(shape_.blocks, shape_.sm_count))};
    execution.workload = build_workload({kernel_, shape_, counts, accesses, observed}, caches);
    count_spills(*execution.workload, kernel_.program->sites.size(), execution);
    if (is_sample()) scale_up(execution, shape_.blocks, request_.grid.count());
    execution.prediction = device_.predictions.predict(*execution.workload, gpu);
  }

  bool is_sample() const { return shape_.blocks < request_.grid.count(); }

  uint64_t allocate_grid_workspace() const {
    constexpr uint64_t kWorkspaceBytes = 64;
    return device_.memory.allocate(kWorkspaceBytes, sim::MemoryKind::kVariable, "the grid's barrier").value().address;
  }

  sim::LaunchConfig configure() {
    const gpu::Gpu& gpu = device_.gpu;
    return {.grid = request_.grid,
            .block = request_.block,
            .dynamic_shared_bytes = request_.dynamic_shared_bytes,
            .parameters = std::move(request_.parameters),
            .sm_count = static_cast<uint32_t>(gpu.sm_count),
            .warps_per_sm = static_cast<uint32_t>(gpu.limits.threads_per_sm / sim::kLanes),
            .resident_blocks = uint64_t{shape_.sm_count} * shape_.blocks_per_sm,
            .launch_id = ++device_.launches,
            .start_cycle = static_cast<uint64_t>(static_cast<double>(request_.start_ns) * gpu.clock_mhz / 1000),
            .clock_ghz = gpu.clock_mhz / 1000,
            .grid_workspace = grid_workspace_,
            .checker = races_.get(),
            .write_watcher =
                request_.write_watcher && request_.write_watcher->prepare() ? request_.write_watcher.get() : nullptr,
            .sampled_blocks = is_sample() ? shape_.blocks : 0};
  }

  sim::Observer& add_observer() {
    const std::lock_guard lock(mutex_);
    return observers_.emplace_back(kernel_, device_.memory, request_.block,
                                   TimingObserver(kernel_, device_.gpu.timing, shape_, sample_));
  }

  Device::State& device_;
  LaunchRequest request_;
  std::shared_ptr<Kernel::Code> code_;
  const PreparedKernel& kernel_;
  Sample::Shape shape_;
  Sample sample_;
  uint64_t grid_workspace_;
  std::unique_ptr<RaceChecker> races_;
  std::mutex mutex_;
  std::deque<ThreadObserver> observers_;
  sim::Launch launch_;
};

}  // namespace

std::unique_ptr<RunningLaunch> start_launch(Device::State& device, LaunchRequest request) {
  return std::make_unique<ObservedLaunch>(device, std::move(request));
}

}  // namespace warpwhy::analysis
