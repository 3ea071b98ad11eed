#include "preload/cupti/calls.h"

#include <unistd.h>

#include <array>

#include "preload/cupti/activities.h"
#include "preload/cupti/driver_hooks.h"
#include "preload/cupti/graph_hooks.h"
#include "preload/cupti/result_hooks.h"
#include "preload/cupti/session.h"
#include "record/activity/call_names.h"
#include "support/error.h"

namespace warpwhy::cupti {
namespace {

using record::OverheadKind;

/// What is worked out once for a function of the API.
struct ApiFunction {
  uint32_t name = 0;
  Hooks hooks, result_hooks;
  bool wants_site = false, loads_code = false, returns_error = false, describes_error = false;
};

/// It has no destructor, as the thread's own destructors may call CUDA.
struct HostThread {
  int depth = 0;
  record::activity::CallRecord call;  ///< The outermost.
  uint64_t driver_entered = 0;        ///< When the latest call of the driver began.
  bool paid_overhead = false;
  uint32_t id = static_cast<uint32_t>(::gettid());
};

thread_local HostThread host_thread;

ApiFunction describe_function(std::string_view full_name) {
  const std::string_view name = record::activity::plain_call_name(full_name);
  const bool describes_error = name == "cudaGetErrorString" || name == "cudaGetErrorName";
  return {
      .name = Session::instance().writer.add_text(name),
      .hooks = name.starts_with("cuGraph") ? graph_hooks_for(name) : hooks_for(name),
      .result_hooks = result_hooks_for(name),
      .wants_site = record::activity::kind_of_call(name) != record::CallKind::kOther || name.ends_with("PrefetchAsync"),
      .loads_code = name.starts_with("cuLibraryLoad") || name.starts_with("cuModuleLoad"),
      .returns_error = record::activity::is_runtime_call(name) && !describes_error && name != "cudaCreateChannelDesc",
      .describes_error = describes_error};
}

const ApiFunction& api_function(bool is_driver, CUpti_CallbackId id, const char* name) {
  constexpr size_t kMostIds = 2048;
  static std::array<std::atomic<const ApiFunction*>, 2 * kMostIds> known;
  std::atomic<const ApiFunction*>& entry = known.at(2 * id + (is_driver ? 1 : 0));
  if (entry == nullptr) entry = new ApiFunction(describe_function(name));
  return *entry;
}

void add_overhead_until_now(OverheadKind kind) {
  HostThread& thread = host_thread;
  thread.paid_overhead = true;
  Session::instance().writer.add(record::activity::OverheadRecord{
      thread.driver_entered, now_ns(), thread.call.correlation, static_cast<uint32_t>(kind)});
}

void enter_call(const ApiFunction& function, const CUpti_CallbackData& data) {
  HostThread& thread = host_thread;
  thread.driver_entered = now_ns();
  if (thread.depth++ == 0) {
    thread.call = {
        .start = thread.driver_entered, .correlation = data.correlationId, .name = function.name, .thread = thread.id};
    thread.paid_overhead = false;
  }
  if (function.hooks.before != nullptr) function.hooks.before(data, thread.call);
  if (function.result_hooks.before != nullptr) function.result_hooks.before(data, thread.call);
}

void leave_call(const ApiFunction& function, const CUpti_CallbackData& data) {
  HostThread& thread = host_thread;
  if (thread.depth == 0) return;  // It began before the tracer did.
  const bool is_outermost = --thread.depth == 0;
  record::activity::CallRecord& call = thread.call;
  if (is_outermost) call.end = now_ns();
  const auto status = [&data] { return *static_cast<const int*>(data.functionReturnValue); };
  if (function.loads_code) add_overhead_until_now(OverheadKind::kModuleLoad);
  for (const auto after : {function.hooks.after, function.result_hooks.after}) {
    if (after != nullptr && status() == CUDA_SUCCESS) after(data, call);
  }
  if (!is_outermost) return;

  if (function.returns_error) call.error = status();
  if (function.describes_error) call.error = *static_cast<const int*>(data.functionParams);
  const bool failed = function.returns_error && call.error != cudaSuccess && call.error != cudaErrorNotReady;
  if (function.wants_site || thread.paid_overhead || failed) call.site = current_call_site();
  Session::instance().writer.add(call);
}

/// The driver starts before CUPTI can see any call, so this one is made up unless the tracer was there earlier.
void finish_driver_start() {
  HostThread& thread = host_thread;
  if (thread.driver_entered == 0) return;
  add_overhead_until_now(OverheadKind::kDriverStart);
  if (thread.depth > 0) return;
  Session& session = Session::instance();
  session.writer.add(record::activity::CallRecord{.start = thread.driver_entered,
                                                  .end = now_ns(),
                                                  .name = session.writer.add_text("cuInit"),
                                                  .site = current_call_site(),
                                                  .thread = thread.id});
}

void on_resource(CUpti_CallbackId id) {
  if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) finish_driver_start();
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) start_migrations();
  if (host_thread.depth == 0) return;
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) add_overhead_until_now(OverheadKind::kContext);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) add_overhead_until_now(OverheadKind::kModuleLoad);
}

void on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* details) noexcept {
  try {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) return on_resource(id);
    if (OwnWork::is_under_way()) return;
    const auto& data = *static_cast<const CUpti_CallbackData*>(details);
    const ApiFunction& function = api_function(domain == CUPTI_CB_DOMAIN_DRIVER_API, id, data.functionName);
    data.callbackSite == CUPTI_API_ENTER ? enter_call(function, data) : leave_call(function, data);
  } catch (const std::exception& error) {
    Session::instance().writer.add_remark({"", fmt::format("The tracer could not follow a call: {}.", error.what())});
  }
}

}  // namespace

void start_callbacks() {
  const Session& session = Session::instance();
  CUpti_SubscriberHandle subscriber = nullptr;
  const int status = session.cupti.call("cuptiSubscribe", &subscriber, &on_callback, static_cast<void*>(nullptr));
  if (status == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
    fail("another profiler or a debugger is attached; run the program without it");
  Session::check("cuptiSubscribe", status);
  session.call_cupti("cuptiEnableDomain", 1U, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
  session.call_cupti("cuptiEnableDomain", 1U, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  // The runtime asks this before every launch, for the tool's sake alone. Early versions of CUDA 12 lack it.
  session.cupti.call("cuptiEnableCallback", 0U, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                     CUpti_CallbackId{CUPTI_DRIVER_TRACE_CBID_cuKernelGetName});
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_MODULE_LOADED}) {
    session.call_cupti("cuptiEnableCallback", 1U, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
}

void note_driver_start() { host_thread.driver_entered = now_ns(); }

}  // namespace warpwhy::cupti
