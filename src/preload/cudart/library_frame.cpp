#include "preload/cudart/library_frame.h"

#include "preload/cudart/call.h"

namespace warpwhy::cudart {
namespace {

/// In the log of errors, CUDA's own codes are positive.
int code_in_log(int status) { return -status; }

}  // namespace

int library_call(const char* call, const LibraryStatuses& statuses, Needs needs,
                 const std::function<void(Runtime&)>& body) noexcept {
  int status = 0;
  const auto run_body = [&](Runtime& runtime) {
    const auto give_status = [&](int code, const char* reason) {
      status = code;
      record_refusal(runtime, {call, statuses.name_of(code), reason, runtime.host().call_site()}, code_in_log(code),
                     Delivery::kReturned, false);
    };
    try {
      body(runtime);
    } catch (const SilentRefusal& refusal) {
      give_status(refusal.status(), refusal.what());
      status = 0;
    } catch (const LibraryRefusal& refusal) {
      give_status(refusal.status(), refusal.what());
    } catch (const Refusal& refusal) {
      give_status(statuses.of_device_failure, refusal.what());
    }
  };
  const cudaError_t error = needs == Needs::kContext ? device_call(call, run_body) : query_call(call, run_body, needs);
  return error == cudaSuccess ? status : statuses.of_device_failure;
}

void on_status_described(int status) noexcept {
  try {
    if (Runtime* runtime = Runtime::usable()) runtime->errors().on_error_described(code_in_log(status));
  } catch (const std::exception& error) {
    process_host().stop_failed(error.what());
  }
}

SyncPoint submit_library_call(Runtime& runtime, cudaStream_t stream, LibraryCall call) {
  runtime.errors().on_work_submitted();
  call.host_site = runtime.host().call_site();
  SyncPoint done = runtime.submit(runtime.stream_of(stream), std::move(call));
  runtime.after_launch(done);
  return done;
}

}  // namespace warpwhy::cudart
