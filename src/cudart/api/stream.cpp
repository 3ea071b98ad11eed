// Streams, and functions that they run on the host.
#include <algorithm>

#include "cudart/call.h"

namespace warpwhy::cudart {
namespace {

constexpr int kLeastPriority = 0, kGreatestPriority = -5;

cudaError_t create_stream(const char* call, cudaStream_t* result, unsigned flags, int priority) {
  return device_call(call, [&](Runtime& runtime) {
    check_flags(flags, cudaStreamNonBlocking);
    cudaStream_t& handle = required(result);
    auto stream = runtime.make_stream(flags != 0 ? StreamKind::kNonBlocking : StreamKind::kBlocking,
                                      std::clamp(priority, kGreatestPriority, kLeastPriority));
    handle = static_cast<cudaStream_t>(pointer_to(runtime.context().streams.add(std::move(stream))));
  });
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* result) { return create_stream(__func__, result, 0, 0); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* result, unsigned flags) {
  return create_stream(__func__, result, flags, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* result, unsigned flags, int priority) {
  return create_stream(__func__, result, flags, priority);
}

/// What the stream still holds is carried out.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return device_call(__func__, [&](Runtime& runtime) {
    if (!runtime.context().streams.remove(address_of(stream))) {
      refuse(cudaErrorInvalidResourceHandle, "the stream was never created, or has been destroyed");
    }
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return device_call(__func__,
                     [&](Runtime& runtime) { runtime.synchronize(runtime.work_before(runtime.stream(stream))); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return poll_call(__func__, [&](Runtime& runtime) { return runtime.work_before(runtime.stream(stream)); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return device_call(__func__, [&](Runtime&) {
    if (least != nullptr) *least = kLeastPriority;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return device_call(__func__, [&](Runtime& runtime) { required(priority) = runtime.stream(stream)->priority(); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return device_call(__func__, [&](Runtime& runtime) {
    required(flags) = runtime.stream(stream)->kind() == StreamKind::kNonBlocking ? cudaStreamNonBlocking : 0;
  });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return device_call(__func__, [&](Runtime& runtime) { required(id) = runtime.stream(stream)->id(); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return device_call(__func__, [&](Runtime& runtime) {
    runtime.stream(stream);
    required(device) = 0;
  });
}

/// Libraries ask this of any stream. None is capturing, since a call to begin a capture ends the run.
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return device_call(__func__, [&](Runtime& runtime) {
    runtime.stream(stream);
    required(status) = cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return device_call(__func__, [&](Runtime& runtime) {
    if (function == nullptr) refuse(cudaErrorInvalidValue, "the function is a null pointer");
    runtime.submit(runtime.stream(stream), HostCall{[=, &runtime] {
                     if (runtime.pending_error() == cudaSuccess) function(data);
                   }});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned flags) {
  return device_call(__func__, [&](Runtime& runtime) {
    check_flags(flags, 0);
    if (function == nullptr) refuse(cudaErrorInvalidValue, "the function is a null pointer");
    runtime.submit(runtime.stream(stream),
                   HostCall{[=, &runtime] { function(stream, runtime.pending_error(), data); }});
  });
}

}  // extern "C"
}  // namespace warpwhy::cudart
