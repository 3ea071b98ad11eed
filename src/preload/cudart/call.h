// The frame around every call of the API: it turns exceptions into CUDA's errors, or into the end of the run.
#pragma once

#include <string_view>
#include <thread>

#include "preload/cudart/runtime.h"

namespace warpwhy::cudart {

using record::Delivery;

/// What cudaGetLastError will give this thread.
cudaError_t& last_error();

/// A call of the driver API that this thread is carrying out through the runtime's. Time and errors go under its name.
struct DriverCall {
  const char* name;
  const char* (*error_name)(cudaError_t);
};
inline thread_local const DriverCall* driver_call_in_progress = nullptr;

inline const char* name_of_call(const char* call) {
  return driver_call_in_progress != nullptr ? driver_call_in_progress->name : call;
}

/// What the runtime does unasked, and a user of the driver API must ask for: cuInit, and a context for this thread.
void start_implicitly(Runtime& runtime, Needs needs);

/// Puts a failed call into the record, as unnoticed until the program shows otherwise.
void record_refusal(Runtime& runtime, const record::ApiError& error, int code, Delivery delivery, bool is_of_runtime);

/// For a catch block. Records a Refusal and returns its code; ends the run for anything else.
cudaError_t handle_exception(std::string_view call, Delivery delivery = Delivery::kReturned,
                             int host_site = -1) noexcept;

/// Refuses if this thread or process may not use CUDA.
Runtime& enter_runtime();

/// For a call that works even after a kernel has failed. `body` takes the Runtime.
template <class Body>
cudaError_t query_call(const char* call, const Body& body, Needs needs = Needs::kDriver,
                       bool uses_device = false) noexcept {
  try {
    Runtime& runtime = enter_runtime();
    const TimedCall timed(runtime.timekeeper(), name_of_call(call), needs);
    start_implicitly(runtime, needs);
    if (uses_device) runtime.check_usable();
    body(runtime);
    return cudaSuccess;
  } catch (...) {
    return handle_exception(call);
  }
}

/// Libraries ask for versions as they load. That does not start CUDA, so the process may still fork.
cudaError_t version_call(const char* call, int* result, int version) noexcept;

/// The error that a failed kernel has left, which becomes the last error too. Only its first return is recorded.
cudaError_t repeat_sticky_error() noexcept;

/// For a call that uses the device.
template <class Body>
cudaError_t device_call(const char* call, const Body& body) noexcept {
  const cudaError_t sticky = repeat_sticky_error();
  return sticky != cudaSuccess ? sticky : query_call(call, body, Needs::kContext, true);
}

/// For a query of whether some work has finished. `awaited` takes the Runtime and gives the work's SyncPoints.
template <class Awaited>
cudaError_t poll_call(const char* call, const Awaited& awaited) noexcept {
  bool finished = false;
  const cudaError_t status = device_call(call, [&](Runtime& runtime) {
    const SyncPoints sync_points = awaited(runtime);
    finished = runtime.has_passed(sync_points);
    if (finished) runtime.synchronize(sync_points);
  });
  if (status != cudaSuccess || finished) return status;
  std::this_thread::yield();  // The caller probably spins, on a core that the simulator could use.
  return cudaErrorNotReady;
}

}  // namespace warpwhy::cudart
