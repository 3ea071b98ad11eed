#include "preload/cudart/call.h"

#include "preload/cudart/from_toolkit.h"
#include "preload/python/stack.h"
#include "support/text.h"

namespace warpwhy::cudart {
namespace {

cudaError_t record_current_exception(std::string_view call, Delivery delivery, int host_site) {
  const DriverCall* driver = driver_call_in_progress;
  if (driver != nullptr) call = driver->name;
  try {
    throw;
  } catch (const Refusal& refusal) {
    auto code = static_cast<cudaError_t>(refusal.code());
    // CUDA 13 no longer tells an impossible shape from other wrong values.
    if (code == cudaErrorInvalidConfiguration && !Registry::instance().has_cuda12_code()) code = cudaErrorInvalidValue;
    if (Runtime* runtime = Runtime::usable()) {
      const int site = host_site >= 0 ? host_site : runtime->host().call_site();
      const char* error = driver != nullptr ? driver->error_name(code) : error_text(code).name;
      record_refusal(*runtime, {std::string(call), error, refusal.what(), site}, code, delivery, driver == nullptr);
    }
    return last_error() = code;
  } catch (const Queue::Deadlock& deadlock) {
    const std::string failure =
        fmt::format("{} would never return: a kernel waits for a write that nothing is left to make. {}", call,
                    trim(deadlock.what()));
    process_host().stop_failed(failure, process_host().call_site());
  } catch (const std::bad_alloc&) {
    fail("this computer ran out of memory in {}; run with a smaller input", call);
  }
}

int host_site_if_known() noexcept {
  try {
    return process_host().call_site();
  } catch (const std::exception&) {
    return -1;  // There is no journal, which is then the failure to report.
  }
}

/// The launches that were made before the call belong in the report.
[[noreturn]] void stop_in_call(const std::string& failure, int host_site) noexcept {
  if (Runtime* runtime = Runtime::usable()) runtime->drain();
  process_host().stop_failed(failure, host_site >= 0 ? host_site : host_site_if_known());
}

}  // namespace

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

void record_refusal(Runtime& runtime, const record::ApiError& error, int code, Delivery delivery, bool is_of_runtime) {
  runtime.errors().on_failure(runtime.host().journal().add_api_error(error), code, delivery);
  // Python's libraries look at every result of the driver, and at every status of cuBLAS and cuRAND.
  if (!is_of_runtime && python::is_traced()) runtime.errors().on_error_described(code);
}

cudaError_t handle_exception(std::string_view call, Delivery delivery, int host_site) noexcept {
  try {
    return record_current_exception(call, delivery, host_site);
  } catch (const std::exception& error) {
    stop_in_call(error.what(), host_site);
  }
}

Runtime& enter_runtime() {
  Runtime& runtime = Runtime::instance();
  if (Runtime::usable() == nullptr) refuse(cudaErrorInitializationError, "CUDA cannot be used after fork()");
  if (in_host_call()) refuse(cudaErrorNotPermitted, "a function that a stream runs on the host may not call CUDA");
  return runtime;
}

void start_implicitly(Runtime& runtime, Needs needs) {
  if (driver_call_in_progress != nullptr || needs == Needs::kNothing) return;
  runtime.contexts().is_initialised = true;
  if (needs == Needs::kContext) runtime.contexts().fall_back_on_primary();
}

cudaError_t version_call(const char* call, int* result, int version) noexcept {
  if (result == nullptr) return query_call(call, [&](Runtime&) { required(result); });
  *result = version;
  return cudaSuccess;
}

cudaError_t repeat_sticky_error() noexcept {
  const Runtime* runtime = Runtime::usable();
  const cudaError_t sticky = runtime != nullptr ? static_cast<cudaError_t>(runtime->sticky_error()) : cudaSuccess;
  if (sticky != cudaSuccess) last_error() = sticky;
  return sticky;
}

void stop_at_missing_call(const char* call) {
  std::string_view name = call;
  if (name.ends_with("_ptsz") || name.ends_with("_ptds")) name = name.substr(0, name.rfind('_'));
  try {
    unsupported(name);
  } catch (const std::exception& error) {
    stop_in_call(error.what(), -1);
  }
}

}  // namespace warpwhy::cudart
