#include "device/time/timekeeper.h"

#include <algorithm>

namespace warpwhy::device {
namespace {

using record::CallKind;

thread_local TimedCall* current_call = nullptr;

CallKind kind_of_submission(const Operation& operation) {
  if (std::holds_alternative<KernelLaunch>(operation) || std::holds_alternative<LibraryCall>(operation))
    return CallKind::kLaunch;
  if (std::holds_alternative<Copy>(operation) || std::holds_alternative<Prefetch>(operation)) return CallKind::kCopy;
  return std::holds_alternative<Fill>(operation) ? CallKind::kFill : CallKind::kOther;
}

}  // namespace

TimedCall::TimedCall(Timekeeper& keeper, std::string_view name, Needs needs, int host_site)
    : hidden_(keeper.host_.clock()),
      keeper_(keeper),
      name_(name),
      host_site_(host_site),
      call_{.start_ns = keeper.clock_.host_ns()} {
  if (current_call == nullptr) current_call = this;
  current_call->start_up(needs);
}

TimedCall::~TimedCall() {
  if (current_call != this) return;
  current_call = nullptr;
  try {
    // A call that took no time is left out: how often a program polls depends on the simulator's speed.
    if (call_.duration_ns > 0) record();
  } catch (const std::exception& error) {
    keeper_.host_.stop_failed(error.what());
  }
}

void TimedCall::spend(uint64_t duration_ns) {
  keeper_.clock_.spend(duration_ns);
  call_.duration_ns += duration_ns;
}

void TimedCall::start_up(Needs needs) {
  const auto pay_once = [this](std::atomic<bool>& paid, record::OverheadKind kind, double duration_ns) {
    if (paid || paid.exchange(true)) return;
    overheads_.push_back({kind, call_.end_ns(), static_cast<uint64_t>(duration_ns)});
    spend(overheads_.back().duration_ns);
  };
  const gpu::Timing& timing = keeper_.gpu_.timing;
  if (needs >= Needs::kDriver)
    pay_once(keeper_.has_driver_, record::OverheadKind::kDriverStart, timing.driver_start_ns);
  if (needs >= Needs::kContext) pay_once(keeper_.has_context_, record::OverheadKind::kContext, timing.context_ns);
}

int TimedCall::host_site() {
  if (host_site_ < 0) host_site_ = keeper_.host_.call_site();
  return host_site_;
}

void TimedCall::record() {
  const record::CallOrigin origin{std::string(name_), kind_, host_site(), 0, keeper_.host_.thread_number()};
  call_.follows_timer = keeper_.host_.clock().take_timer_reading();
  keeper_.host_.journal().add_call(origin, call_);
  for (const record::Overhead& overhead : overheads_) keeper_.host_.journal().add_overhead(origin, overhead);
}

void Timekeeper::charge_allocation(CallKind kind, uint64_t bytes) {
  if (current_call == nullptr) return;
  current_call->kind_ = kind;
  current_call->call_.bytes = bytes;
  current_call->spend(allocation_costs_.take(kind, bytes));
}

void Timekeeper::charge_pool_allocation() {  // NOLINT(readability-make-member-function-const): it moves the clock.
  if (current_call != nullptr) current_call->spend(static_cast<uint64_t>(gpu_.timing.pool_malloc_ns));
}

uint64_t Timekeeper::charge_host_faults(uint64_t duration_ns) {
  host_faults_ns_ += duration_ns;
  // They came before the call that has noticed them.
  if (current_call != nullptr)
    (current_call->call_.duration_ns == 0 ? current_call->call_.start_ns : current_call->call_.duration_ns) +=
        duration_ns;
  return clock_.spend_in_host_code(duration_ns);
}

void Timekeeper::fix_site_of_call() {
  if (current_call != nullptr) current_call->host_site();
}

std::shared_ptr<OperationTimes> Timekeeper::charge_submission(const Stream& stream, const Operation& operation,
                                                              const SyncPoints& after) {
  auto times = std::make_shared<OperationTimes>();
  times->called_ns = times->submitted_ns = clock_.host_ns();
  times->program_submitted_ns = host_.clock().now();
  times->runs_on_host = std::holds_alternative<HostCall>(operation);
  for (const SyncPoints& sync_points : {clock_.work_before(stream), after}) {
    for (const SyncPoint& sync_point : sync_points) {
      if (sync_point.times) times->after.push_back(sync_point.times);
    }
  }

  const CallKind kind = kind_of_submission(operation);
  if (kind == CallKind::kOther || current_call == nullptr) return times;
  TimedCall& call = *current_call;
  if (const auto* launch = std::get_if<KernelLaunch>(&operation); launch != nullptr && call.host_site_ < 0) {
    call.host_site_ = launch->host_site;
  }
  times->called_ns = call.call_.start_ns;
  times->host_site = call.host_site();
  if (!call.submitted_) {  // A call that submits several operations, as a graph's launch does, pays for one.
    const Submission cost = submission_cost(gpu_.timing);
    times->submitted_ns += cost.delay_ns;
    times->program_submitted_ns += cost.delay_ns;
    call.kind_ = kind;
    call.spend(cost.host_ns);
  }
  call.submitted_ = times;
  return times;
}

void Timekeeper::charge_wait(const SyncPoints& finished) {
  const uint64_t waited = clock_.catch_up(finished);
  if (current_call == nullptr || waited == 0) return;
  TimedCall& call = *current_call;
  if (call.kind_ == CallKind::kOther) call.kind_ = CallKind::kWait;
  const uint64_t own_work = call.submitted_ && call.submitted_->placed ? call.submitted_->demand.duration_ns : 0;
  call.call_.duration_ns += waited;
  call.call_.waited_ns += waited - std::min(waited, own_work);
  if (call.kind_ == CallKind::kWait && call.name_.ends_with("Synchronize")) call.spend(wake_up_ns(gpu_.timing));
}

}  // namespace warpwhy::device
