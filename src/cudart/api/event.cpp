// Events: points in a stream to wait for, and readings of the simulated clock.
#include "cudart/call.h"
#include "cudart/host_sites.h"
#include "cudart/recording.h"

namespace warpwhy::cudart {
namespace {

Event event_of(Runtime& runtime, cudaEvent_t handle) {
  std::optional<Event> event = runtime.context().events.find(address_of(handle));
  if (!event) refuse(cudaErrorInvalidResourceHandle, "the event was never created, or has been destroyed");
  return std::move(*event);
}

Event timed_event_of(Runtime& runtime, cudaEvent_t handle) {
  Event event = event_of(runtime, handle);
  if (event.recorded.empty()) refuse(cudaErrorInvalidResourceHandle, "one of the events was never recorded");
  if ((event.flags & cudaEventDisableTiming) != 0) {
    refuse(cudaErrorInvalidResourceHandle, "one of the events was created with cudaEventDisableTiming");
  }
  return event;
}

cudaError_t create_event(const char* call, cudaEvent_t* result, unsigned flags) {
  return device_call(call, [&](Runtime& runtime) {
    check_flags(flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess);
    cudaEvent_t& handle = required(result);
    handle = static_cast<cudaEvent_t>(pointer_to(runtime.context().events.add({flags})));
  });
}

cudaError_t record_event(const char* call, cudaEvent_t handle, cudaStream_t stream, unsigned flags) {
  return device_call(call, [&](Runtime& runtime) {
    check_flags(flags, cudaEventRecordExternal);
    Event event = event_of(runtime, handle);
    if ((event.flags & cudaEventDisableTiming) == 0) event.host_site = current_host_site();
    event.recorded = {runtime.submit(runtime.stream(stream), Wait{})};
    runtime.context().events.set(address_of(handle), std::move(event));
  });
}

}  // namespace

extern "C" {

cudaError_t cudaEventCreate(cudaEvent_t* result) { return create_event(__func__, result, 0); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* result, unsigned flags) {
  return create_event(__func__, result, flags);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return device_call(__func__, [&](Runtime& runtime) {
    event_of(runtime, event);
    runtime.context().events.remove(address_of(event));
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return record_event(__func__, event, stream, 0); }

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return record_event(__func__, event, stream, flags);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return device_call(__func__, [&](Runtime& runtime) { runtime.synchronize(event_of(runtime, event).recorded); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return poll_call(__func__, [&](Runtime& runtime) { return event_of(runtime, event).recorded; });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return device_call(__func__, [&](Runtime& runtime) {
    check_flags(flags, cudaEventWaitExternal);
    runtime.submit(runtime.stream(stream), Wait{}, event_of(runtime, event).recorded);
  });
}

/// This waits where CUDA would say cudaErrorNotReady: a GPU would mostly have been done by now, and the simulator's
/// slowness should not make a program fail.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return device_call(__func__, [&](Runtime& runtime) {
    const Event first = timed_event_of(runtime, start);
    const Event last = timed_event_of(runtime, end);
    runtime.wait({first.recorded.front(), last.recorded.front()});
    const Slot &from = *first.recorded.front().slot, &to = *last.recorded.front().slot;
    const auto elapsed_ns = static_cast<int64_t>(to.end_ns - from.end_ns);
    required(milliseconds) = static_cast<float>(static_cast<double>(elapsed_ns) / 1e6);
    if (elapsed_ns > 0) {
      journal().add_timed_span({from.called_ns, to.called_ns, static_cast<uint64_t>(elapsed_ns), first.host_site});
    }
  });
}

}  // extern "C"
}  // namespace warpwhy::cudart
