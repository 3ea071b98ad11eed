#include "cudart/executor.h"

#include <cstdio>
#include <cstring>
#include <future>

#include "cudart/recording.h"

namespace warpwhy::cudart {

using analysis::DeviceError;
using analysis::LaunchState;

namespace {

constexpr std::chrono::milliseconds kProgressInterval(100);

thread_local bool is_host_call_thread = false;

Refusal describe_device_error(DeviceError error, const std::string& kernel) {
  switch (error) {
    case DeviceError::kMisalignedAddress: return {cudaErrorMisalignedAddress, kernel + " made a misaligned access"};
    case DeviceError::kAssert: return {cudaErrorAssert, "an assertion failed in " + kernel};
    case DeviceError::kTrap: return {cudaErrorLaunchFailure, kernel + " executed a trap"};
    case DeviceError::kStackOverflow: return {cudaErrorIllegalAddress, kernel + " overflowed its stack"};
    default: return {cudaErrorIllegalAddress, kernel + " accessed memory that it does not own"};
  }
}

}  // namespace

class Executor::LaunchTask final : public Task {
 public:
  LaunchTask(Executor& executor, KernelLaunch launch, uint64_t stream)
      : executor_(executor), launch_(std::move(launch)), stream_(stream), order_(executor.launches_submitted_++) {}

  LaunchState advance() override {
    try {
      if (!running_) {
        if (executor_.aborted_) return LaunchState::kFinished;
        memory_use_.emplace(executor_);
        running_ = executor_.device_.start(launch_.request);
      }
      const LaunchState state = running_->advance();
      if (state == LaunchState::kFinished) finish();
      executor_.report_progress(launch_.request, running_->blocks_finished());
      return state;
    } catch (const std::exception& error) {
      executor_.flush_output();
      stop_failed(error.what(), launch_.host_site);
    }
  }

  std::string describe_waits() const override {
    std::string waits = running_->describe_waits();
    if (!waits.ends_with('\n')) waits += '\n';
    return fmt::format("{} waits at:\n{}", launch_.request.kernel->info.name, waits);
  }

 private:
  void finish() {
    const analysis::LaunchRequest& request = launch_.request;
    const analysis::LaunchResult result = running_->result();
    if (launch_.recorded) {
      const profile::Launch entry{.grid = request.grid,
                                  .block = request.block,
                                  .dynamic_shared_bytes = static_cast<int>(request.dynamic_shared_bytes),
                                  .carveout_percent = request.carveout_percent,
                                  .stream = stream_,
                                  .host_site = launch_.host_site};
      journal().add_launch(order_, entry, request.kernel->info, result.execution);
    }
    executor_.finish_launch(request.kernel->info.name, result);
  }

  Executor& executor_;
  KernelLaunch launch_;
  uint64_t stream_, order_;
  std::optional<MemoryUse> memory_use_;
  std::unique_ptr<analysis::RunningLaunch> running_;
};

/// The function gets a thread of its own, as it may wait for work in another stream.
class Executor::HostCallTask final : public Task {
 public:
  explicit HostCallTask(HostCall call) : call_(std::move(call)) {}

  LaunchState advance() override {
    if (!returned_.valid()) {
      returned_ = std::async(std::launch::async, [this]() noexcept {
        is_host_call_thread = true;
        call_.function();
      });
    }
    const bool done = returned_.wait_for(std::chrono::milliseconds(1)) == std::future_status::ready;
    return done ? LaunchState::kFinished : LaunchState::kWaiting;
  }

  std::string describe_waits() const override { return {}; }

 private:
  HostCall call_;
  std::future<void> returned_;
};

/// Any operation that needs only one turn.
class Executor::ImmediateTask final : public Task {
 public:
  ImmediateTask(Executor& executor, Operation&& operation) : executor_(executor), operation_(std::move(operation)) {}

  LaunchState advance() override {
    if (const auto* copy = std::get_if<Copy>(&operation_)) executor_.perform(*copy);
    if (const auto* fill = std::get_if<Fill>(&operation_)) executor_.perform(*fill);
    if (const auto* allocation = std::get_if<Release>(&operation_)) executor_.release(*allocation);
    if (const auto* stamp = std::get_if<Timestamp>(&operation_)) *stamp->time_ns = executor_.clock_.now_ns();
    return LaunchState::kFinished;
  }

  std::string describe_waits() const override { return {}; }

 private:
  Executor& executor_;
  Operation operation_;
};

bool in_host_call() { return is_host_call_thread; }

std::unique_ptr<Task> Executor::make_task(Operation&& operation, const Stream& stream) {
  if (auto* launch = std::get_if<KernelLaunch>(&operation)) {
    return std::make_unique<LaunchTask>(*this, std::move(*launch), stream.id());
  }
  if (auto* call = std::get_if<HostCall>(&operation)) return std::make_unique<HostCallTask>(std::move(*call));
  return std::make_unique<ImmediateTask>(*this, std::move(operation));
}

Executor::MemoryUse::MemoryUse(Executor& executor) : executor_(executor) {
  const std::lock_guard lock(executor_.mutex_);
  ++executor_.memory_uses_;
}

Executor::MemoryUse::~MemoryUse() {
  const std::lock_guard lock(executor_.mutex_);
  if (--executor_.memory_uses_ > 0) return;
  for (const Release& allocation : std::exchange(executor_.deferred_releases_, {})) {
    executor_.device_.memory().free(allocation.address, allocation.host_site);
  }
}

void Executor::release(const Release& allocation) {
  const std::lock_guard lock(mutex_);
  if (memory_uses_ > 0) {
    deferred_releases_.push_back(allocation);
  } else {
    device_.memory().free(allocation.address, allocation.host_site);
  }
}

/// Null, and a failure of the device, for memory that another stream has freed since the call was checked.
std::byte* Executor::host_bytes(uint64_t address) {
  if (!device_.memory().is_device_address(address)) return static_cast<std::byte*>(pointer_to(address));
  if (const sim::Region region = device_.memory().find(address); region.bytes != 0) return region.at(address);
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_.emplace(cudaErrorIllegalAddress, "a copy's or memset's memory was freed before it ran");
  return nullptr;
}

void Executor::perform(const Copy& copy) {
  const MemoryUse use(*this);
  std::byte* target = host_bytes(copy.target.address);
  const std::byte* source = copy.staged.empty() ? host_bytes(copy.source.address) : copy.staged.data();
  if (target == nullptr || source == nullptr) return;
  // Launches after a bad access still run, for the report's sake, but as on a GPU the host gets no results.
  if (!device_.memory().is_device_address(copy.target.address) && failure()) return;
  for (uint64_t row = 0; row < copy.extent.height; ++row) {
    std::memmove(target + row * copy.target.pitch, source + row * copy.source.pitch, copy.extent.width);
  }
  clock_.add_transfer(copy.extent.width * copy.extent.height, copy.route);
}

void Executor::perform(const Fill& fill) {
  const MemoryUse use(*this);
  std::byte* target = host_bytes(fill.target.address);
  if (target == nullptr) return;
  for (uint64_t row = 0; row < fill.extent.height; ++row) {
    std::memset(target + row * fill.target.pitch, fill.value, fill.extent.width);
  }
  clock_.add_transfer(fill.extent.width * fill.extent.height, Route::kWithinDevice);
}

void Executor::finish_launch(const std::string& kernel, const analysis::LaunchResult& result) {
  clock_.add_launch();
  ++launches_finished_;
  const std::lock_guard lock(mutex_);
  output_ += result.output;
  error_output_ += result.error_output;
  if (result.error != DeviceError::kNone && !failure_) failure_ = describe_device_error(result.error, kernel);
  if (result.error == DeviceError::kAssert || result.error == DeviceError::kTrap) aborted_ = true;
}

void Executor::report_progress(const analysis::LaunchRequest& request, uint64_t blocks_finished) {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_progress_ < kProgressInterval) return;
  last_progress_ = now;
  journal().set_progress({launches_finished_, request.kernel->info.name, blocks_finished, request.grid.count()});
}

void Executor::flush_output() {
  std::unique_lock lock(mutex_);
  const std::string output = std::exchange(output_, {});
  const std::string error_output = std::exchange(error_output_, {});
  lock.unlock();
  if (!output.empty()) {
    std::fwrite(output.data(), 1, output.size(), stdout);
    std::fflush(stdout);
  }
  std::fwrite(error_output.data(), 1, error_output.size(), stderr);
}

bool Executor::has_unflushed_output() {
  const std::lock_guard lock(mutex_);
  return !output_.empty() || !error_output_.empty();
}

std::optional<Refusal> Executor::failure() {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void Executor::clear_failure() {
  const std::lock_guard lock(mutex_);
  failure_.reset();
  aborted_ = false;
}

}  // namespace warpwhy::cudart
