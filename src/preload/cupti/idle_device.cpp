#include "preload/cupti/idle_device.h"

#include <future>
#include <mutex>
#include <thread>

#include "preload/cupti/session.h"

namespace warpwhy::cupti {
namespace {

using Clock = std::chrono::steady_clock;

/// Gives SharedLibrary::kMissing before CUDA 12.5, where no event can follow a whole context.
int wait_for_event(CUcontext context, Clock::time_point deadline) {
  const Session& session = Session::instance();
  CUevent event = nullptr;
  int status = session.try_driver("cuEventCreate", &event, unsigned{CU_EVENT_DISABLE_TIMING});
  if (status != CUDA_SUCCESS) return status;
  status = session.try_driver("cuCtxRecordEvent", context, event);
  if (status == CUDA_SUCCESS) {
    while ((status = session.try_driver("cuEventQuery", event)) == CUDA_ERROR_NOT_READY && Clock::now() < deadline)
      std::this_thread::yield();
  }
  session.try_driver("cuEventDestroy_v2", event);
  return status;
}

/// Every driver can do this, but it takes half a millisecond longer.
int wait_in_another_thread(CUcontext context, Clock::time_point deadline) {
  static auto* const mutex = new std::mutex;
  static auto* const waiting = new std::future<int>;
  const std::lock_guard lock(*mutex);
  const auto ends_in_time = [&] { return waiting->wait_until(deadline) == std::future_status::ready; };
  // One that was given up still has its thread, and a second would only wait beside it.
  if (waiting->valid() && !ends_in_time()) return CUDA_ERROR_NOT_READY;
  *waiting = std::async(std::launch::async, [context] {
    const Session& session = Session::instance();
    const int status = session.try_driver("cuCtxSetCurrent", context);
    return status == CUDA_SUCCESS ? session.try_driver("cuCtxSynchronize") : status;
  });
  return ends_in_time() ? waiting->get() : CUDA_ERROR_NOT_READY;
}

}  // namespace

int wait_until_idle(CUcontext context, std::chrono::milliseconds patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  const int status = wait_for_event(context, deadline);
  return status != SharedLibrary::kMissing ? status : wait_in_another_thread(context, deadline);
}

}  // namespace warpwhy::cupti
