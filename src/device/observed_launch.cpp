#include "device/observed_launch.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>

#include "device/kernel_code.h"
#include "device/launch_prediction.h"
#include "device/launches/sample_size.h"
#include "device/repeats/repeatable_code.h"
#include "gpu/occupancy.h"
#include "observe/counters/execution_builder.h"
#include "observe/data/data_use.h"
#include "observe/observers.h"
#include "observe/streams/use_log.h"
#include "sim/address_spaces.h"
#include "sim/float_environment.h"
#include "sim/isa.h"
#include "sim/launch.h"
#include "support/error.h"

namespace warpwhy::device {
namespace {

using observe::ThreadObservers;

DeviceError error_of(sim::Abort abort, std::optional<record::FaultKind> fault) {
  if (fault)
    return fault == record::FaultKind::kMisaligned ? DeviceError::kMisalignedAddress : DeviceError::kIllegalAddress;
  switch (abort) {
    case sim::Abort::kAssert: return DeviceError::kAssert;
    case sim::Abort::kTrap: return DeviceError::kTrap;
    case sim::Abort::kStackOverflow: return DeviceError::kStackOverflow;
    default: return DeviceError::kNone;
  }
}

gpu::BlockNeeds needs_of(const LaunchRequest& request) {
  const record::Kernel& info = request.kernel->info;
  return {static_cast<int>(request.block.count()), info.registers_per_thread,
          info.static_shared_bytes + static_cast<int>(request.dynamic_shared_bytes), request.carveout_percent};
}

std::optional<Dim3> cluster_of(const LaunchRequest& request) {
  return request.cluster ? request.cluster : request.kernel->required_cluster;
}

/// ptxas gives no size for a stack that recurses. It then holds at least its largest frame.
int stack_bytes_of(const LaunchRequest& request, const observe::PreparedKernel& kernel) {
  int bytes = request.kernel->info.stack_bytes;
  for (const auto frame : kernel.frame_bytes) bytes = std::max(bytes, static_cast<int>(frame));
  return bytes;
}

uint32_t blocks_per_sm(const LaunchRequest& request, const gpu::Gpu& gpu) {
  return std::max(gpu::occupancy(gpu, needs_of(request)).blocks_per_sm, 1);
}

record::LaunchShape shape_of(const LaunchRequest& request, const observe::PreparedKernel& kernel, const gpu::Gpu& gpu) {
  const gpu::BlockNeeds needs = needs_of(request);
  return {.blocks = std::min(request.grid.count(), request.most_blocks > 0 ? request.most_blocks : UINT64_MAX),
          .grid_blocks = request.grid.count(),
          .warps_per_block = static_cast<uint32_t>((request.block.count() + sim::kLanes - 1) / sim::kLanes),
          .blocks_per_sm = blocks_per_sm(request, gpu),
          .sm_count = static_cast<uint32_t>(gpu.sm_count),
          .threads_per_block = needs.threads,
          .shared_bytes_per_block = needs.shared_bytes,
          .carveout_percent = needs.carveout_percent,
          .stack_bytes = stack_bytes_of(request, kernel),
          .cluster_blocks = static_cast<uint32_t>(cluster_of(request).value_or(Dim3{}).count())};
}

class ObservedLaunch final : public RunningLaunch {
 public:
  ObservedLaunch(ComputeEngine::State& device, LaunchRequest request)
      : device_(device),
        request_(std::move(request)),
        code_(request_.kernel->code),
        kernel_(code_->prepare(device.gpu, device.options.portable ? sim::Vectors::kPortable : sim::host_vectors())),
        grid_workspace_(request_.cooperative ? allocate_grid_workspace() : 0),
        config_(configure()),
        shape_(shape_of(request_, kernel_, device.gpu)),
        checks_(device.checks, kernel_, config_, request_.order, device.threads),
        attempt_(device.repeats, request_, *kernel_.program, checks_.checks_races()) {
    if (attempt_.earlier_outcome()) return;
    sample_.emplace(shape_, kernel_.program->segments.size(), kernel_.has_work_queue);
    launch_.emplace(*kernel_.program, config_, attempt_.memory(), device.threads, [this] { return add_observers(); });
  }

  ~ObservedLaunch() override {
    if (grid_workspace_ != 0) device_.memory.free(grid_workspace_);
  }

  LaunchState advance() override {
    if (!launch_) return LaunchState::kFinished;
    attempt_.on_turn_start();
    const sim::Turn turn = launch_->advance();
    attempt_.on_turn_end();
    switch (turn) {
      case sim::Turn::kRunning: return LaunchState::kRunning;
      case sim::Turn::kWaiting: return LaunchState::kWaiting;
      case sim::Turn::kStuck: return LaunchState::kStuck;
      default: return LaunchState::kFinished;
    }
  }

  uint64_t blocks() const override { return shape_.blocks; }
  uint64_t blocks_finished() const override { return launch_ ? launch_->blocks_finished() : shape_.blocks; }
  std::string describe_waits() const override { return launch_ ? launch_->describe_waits() : ""; }

  LaunchResult result() override {
    const sim::DefaultFloatEnvironment environment;
    const model::RunTasks run_tasks = is_large() ? on_all_cores(device_.threads) : model::run_in_turn;
    std::shared_ptr<LaunchOutcome> outcome = attempt_.earlier_outcome();
    if (!outcome) {
      outcome = std::make_shared<LaunchOutcome>(collect(run_tasks));
      attempt_.on_finished(outcome);
    }
    LaunchResult result = outcome.use_count() > 1 ? LaunchResult(outcome->result) : std::move(outcome->result);
    const auto finish = [&](int step) {
      if (step == 0) return add_prediction(device_, {request_, kernel_, config_.launch_id}, *outcome, result.execution);
      launch_.reset();
      observers_.clear();
      if (request_.use_log) request_.use_log->collect();
      checks_.finish(outcome->highest_stores, outcome->trace.launch.longest_warp_instructions, result.execution);
    };
    // Neither step reads a member of the execution that the other writes, unless the prediction scales the counters.
    // It must not move managed pages under a probe either.
    if (config_.sampled_blocks == 0 && !request_.may_use_host_memory) {
      run_tasks(2, finish);
    } else {
      for (const int step : {1, 0}) finish(step);
    }
    return result;
  }

 private:
  /// After a small launch, to hand a step to another thread takes about as long as the step.
  bool is_large() const {
    constexpr uint64_t kFewestWarpInstructions = 100'000;
    return launch_ && launch_->warp_instructions() >= kFewestWarpInstructions;
  }

  LaunchOutcome collect(const model::RunTasks& run_tasks) {
    observe::AccessTallies accesses;
    for (const ThreadObservers& observers : observers_) observers.accesses.add_to(accesses);
    const sim::ExecutionCounts counts = launch_->counts();
    observe::drop_merged_requests(kernel_.machine_code.merges, counts, accesses);
    observe::TraceObserver& all = observers_.front().trace;
    for (size_t thread = 1; thread < observers_.size(); ++thread) all.add(observers_[thread].trace);
    LaunchOutcome outcome{.trace = all.take_trace(counts, accesses)};
    run_tasks(2, [&](int step) {
      if (step == 0) {
        outcome.sample = model::replay_sample(outcome.trace, device_.gpu, run_tasks);
      } else {
        collect_footprint(run_tasks, outcome.trace.launch);
        collect_result(counts, accesses, outcome);
      }
    });
    return outcome;
  }

  void collect_footprint(const model::RunTasks& run_tasks, record::LaunchTrace& launch) {
    // In pairs, as each sum passes over all that it holds.
    const auto threads = static_cast<int>(observers_.size());
    for (int apart = 1; apart < threads; apart *= 2) {
      run_tasks((threads + apart - 1) / (2 * apart), [&](int pair) {
        const int first = 2 * apart * pair;
        observers_[first].trace.footprint().add(observers_[first + apart].trace.footprint());
      });
    }
    observers_.front().trace.take_footprint(launch);
  }

  void collect_result(const sim::ExecutionCounts& counts, const observe::AccessTallies& accesses,
                      LaunchOutcome& outcome) {
    observe::StoreObserver& stores = observers_.front().stores;
    for (size_t thread = 1; thread < observers_.size(); ++thread) stores.add(observers_[thread].stores);
    sim::LaunchOutput output = launch_->output();
    LaunchResult& result = outcome.result = {.execution = observe::build_execution(kernel_, counts, accesses),
                                             .output = std::move(output.printed),
                                             .error_output = std::move(output.assertions),
                                             .stores = stores.stores()};
    outcome.highest_stores = checks_.collect(counts, result.execution);
    result.array_addresses = observe::describe_data_use(
        {kernel_, outcome.trace.launch, accesses, pointer_parameters(), device_.memory}, result.execution);
    result.error = error_of(launch_->abort(), checks_.fatal_fault());
    for (const observe::HostMemoryObserver& observer : host_observers_) observer.add_to(outcome.host_uses);
  }

  std::vector<uint64_t> pointer_parameters() const {
    std::vector<uint64_t> pointers;
    for (const Parameter& parameter : request_.kernel->parameters) {
      uint64_t& pointer = pointers.emplace_back();
      if (parameter.bytes == sizeof pointer)
        std::memcpy(&pointer, &config_.parameters[parameter.offset], sizeof pointer);
    }
    return pointers;
  }

  uint64_t allocate_grid_workspace() const {
    constexpr uint64_t kWorkspaceBytes = 64;
    return device_.memory.allocate(kWorkspaceBytes, sim::MemoryKind::kVariable, "the grid's barrier").value().address;
  }

  /// Also settles the request's `most_blocks`.
  sim::LaunchConfig configure() {
    const gpu::Gpu& gpu = device_.gpu;
    sim::LaunchConfig config{
        .grid = request_.grid,
        .block = request_.block,
        .dynamic_shared_bytes = request_.dynamic_shared_bytes,
        .parameters = request_.parameters,
        .sm_count = static_cast<uint32_t>(gpu.sm_count),
        .warps_per_sm = static_cast<uint32_t>(gpu.limits.threads_per_sm / sim::kLanes),
        .resident_blocks = static_cast<uint64_t>(gpu.sm_count) * blocks_per_sm(request_, gpu),
        .launch_id = ++device_.launches,
        .start_cycle = static_cast<uint64_t>(static_cast<double>(request_.start_ns) * gpu.clock_mhz / 1000),
        .clock_ghz = gpu.clock_mhz / 1000,
        .grid_workspace = grid_workspace_,
        .frame_bytes = kernel_.frame_bytes,
        // The driver raises the limit to what ptxas knows that the kernel needs.
        .stack_limit = std::max<uint64_t>(request_.stack_limit, request_.kernel->info.stack_bytes),
        // What a block sees of the others, and so the trace, would otherwise differ from run to run.
        .uses_one_thread = may_poll_global_memory(*kernel_.program) || kernel_.program->calls_malloc ||
                           (device_.options.repeatable && kernel_.stored_types.follows_order_of_atomics),
        .cluster = cluster_of(request_).value_or(Dim3{}),
        .is_cluster_explicit = cluster_of(request_).has_value()};
    if (request_.is_estimate) request_.most_blocks = blocks_for_estimate(kernel_, config, device_.memory);
    request_.most_blocks = sim::round_up(request_.most_blocks, config.cluster.count());
    if (request_.most_blocks < request_.grid.count()) config.sampled_blocks = request_.most_blocks;
    return config;
  }

  std::vector<sim::Observer*> add_observers() {
    const std::lock_guard lock(mutex_);
    const sim::Program& program = *kernel_.program;
    ThreadObservers& own = observers_.emplace_back(ThreadObservers{{program, kernel_.machine_code.merges},
                                                                   {kernel_, shape_, device_.gpu.timing, *sample_},
                                                                   {kernel_.stored_types, device_.memory}});
    std::vector<sim::Observer*> list{&own.accesses, &own.trace, &own.stores};
    checks_.add_observers(list);
    for (const auto& log : {request_.use_log, request_.early_log}) {
      if (log) list.push_back(use_observers_.emplace_back(log->make_observer(program)).get());
    }
    if (request_.may_use_host_memory)
      list.push_back(&host_observers_.emplace_back(program, device_.memory, config_.resident_blocks));
    return list;
  }

  ComputeEngine::State& device_;
  LaunchRequest request_;
  std::shared_ptr<Kernel::Code> code_;
  const observe::PreparedKernel& kernel_;
  uint64_t grid_workspace_;
  sim::LaunchConfig config_;
  record::LaunchShape shape_;
  observe::LaunchChecks checks_;
  Repeats::Attempt attempt_;

  // These stay empty for a repeat.
  std::optional<observe::Sample> sample_;
  std::mutex mutex_;
  std::deque<ThreadObservers> observers_;
  std::vector<std::unique_ptr<sim::Observer>> use_observers_;
  std::deque<observe::HostMemoryObserver> host_observers_;
  std::optional<sim::Launch> launch_;
};

}  // namespace

std::unique_ptr<RunningLaunch> start_launch(ComputeEngine::State& device, LaunchRequest request) {
  return std::make_unique<ObservedLaunch>(device, std::move(request));
}

}  // namespace warpwhy::device
