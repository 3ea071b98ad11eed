// Where several functions share a hook, their parameters begin alike.
#include "preload/cupti/driver_hooks.h"

#include <algorithm>
#include <span>

#include "preload/cupti/activities.h"
#include "preload/cupti/ending.h"
#include "preload/cupti/kernels.h"
#include "preload/cupti/session.h"

namespace warpwhy::cupti {
namespace {

using Data = const CUpti_CallbackData&;
using record::activity::CallRecord;

struct RecordedEvent {
  uint64_t called = 0, paused_ns = 0;
  uint32_t site = 0;
};

struct HookState {
  std::mutex mutex;
  std::unordered_map<uint64_t, uint64_t> allocation_bytes;
  std::unordered_map<CUevent, RecordedEvent> events;
  std::atomic<int> captures = 0;
};

HookState& hook_state() {
  static auto* const state = new HookState;
  return *state;
}

/// CUPTI takes the name from the handle unchecked, so it may be read only once the driver has taken the launch.
thread_local struct {
  CUfunction function = nullptr;
  const char* name = nullptr;
} launch_under_way;

void begin_launch(DriverLaunch launch, Data data, CallRecord& call) {
  launch_under_way = {launch.function, data.symbolName};
  // Waiting for the device would spoil a capture, and a captured launch does not run now.
  if (hook_state().captures > 0 || data.context == nullptr) return;
  launch.context = data.context;
  launch.context_id = data.contextUid;
  Kernels::instance().before_launch(launch, call);
}

template <class Parameters>
void before_launch(Data data, CallRecord& call) {
  const auto& given = parameters<Parameters>(data);
  DriverLaunch launch{.function = given.f,
                      .grid = {given.gridDimX, given.gridDimY, given.gridDimZ},
                      .block = {given.blockDimX, given.blockDimY, given.blockDimZ},
                      .dynamic_shared_bytes = given.sharedMemBytes,
                      .arguments = given.kernelParams};
  if constexpr (std::is_same_v<Parameters, cuLaunchKernel_params>) {
    launch.extra = given.extra;
  } else {
    launch.cooperative = true;
  }
  begin_launch(launch, data, call);
}

void before_configured_launch(Data data, CallRecord& call) {
  const auto& given = parameters<cuLaunchKernelEx_params>(data);
  if (given.config == nullptr) return;
  const CUlaunchConfig& config = *given.config;
  DriverLaunch launch{.function = given.f,
                      .grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
                      .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
                      .dynamic_shared_bytes = config.sharedMemBytes,
                      .arguments = given.kernelParams,
                      .extra = given.extra};
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs))
    launch.set(attribute.id, attribute.value);
  begin_launch(launch, data, call);
}

void after_launch(Data /*data*/, CallRecord& call) {
  if (hook_state().captures > 0) return;
  const char* name = launch_under_way.name != nullptr ? launch_under_way.name : "?";
  if (count_launch(name, Kernels::instance().after_launch(launch_under_way.function, name))) stop_in(call);
}

void after_load(Data data, bool is_library, binary::CodeImage image) {
  Kernels::instance().add_code(*parameters<cuModuleLoadData_params>(data).module, is_library, std::move(image));
}

template <bool kIsLibrary>
void after_load_from_memory(Data data, CallRecord& /*call*/) {
  after_load(data, kIsLibrary, binary::CodeImage::in_memory(parameters<cuModuleLoadData_params>(data).image));
}

template <bool kIsLibrary>
void after_load_from_file(Data data, CallRecord& /*call*/) {
  after_load(data, kIsLibrary, binary::CodeImage::in_file(parameters<cuModuleLoad_params>(data).fname));
}

void before_unload(Data data, CallRecord& /*call*/) {
  Kernels::instance().remove_code(parameters<cuModuleUnload_params>(data).hmod);
}

template <bool kIsLibrary>
void after_get_kernel(Data data, CallRecord& /*call*/) {
  const auto& given = parameters<cuModuleGetFunction_params>(data);
  Kernels::instance().add_kernel(*given.hfunc, kIsLibrary, given.hmod, given.name);
}

void after_get_function(Data data, CallRecord& /*call*/) {
  const auto& given = parameters<cuKernelGetFunction_params>(data);
  Kernels::instance().add_function_of_kernel(*given.pFunc, given.kernel);
}

void after_get_module(Data data, CallRecord& /*call*/) {
  const auto& given = parameters<cuLibraryGetModule_params>(data);
  Kernels::instance().add_module_of_library(*given.pMod, given.library);
}

void note_allocation(uint64_t address, uint64_t bytes, CallRecord& call) {
  const std::lock_guard lock(hook_state().mutex);
  call.bytes = hook_state().allocation_bytes[address] = bytes;
}

void after_allocate(Data data, CallRecord& call) {
  const auto& given = parameters<cuMemAlloc_v2_params>(data);
  note_allocation(*given.dptr, given.bytesize, call);
}

void after_allocate_managed(Data data, CallRecord& call) {
  after_allocate(data, call);
  if (start_migrations()) return;
  Session::instance().writer.add_remark(
      {"", "The timeline lacks the migrations of managed memory, which CUPTI does not report on this computer."});
}

void after_allocate_rows(Data data, CallRecord& call) {
  const auto& given = parameters<cuMemAllocPitch_v2_params>(data);
  note_allocation(*given.dptr, *given.pPitch * given.Height, call);
}

void after_register(Data data, CallRecord& call) {
  const auto& given = parameters<cuMemHostRegister_v2_params>(data);
  note_allocation(reinterpret_cast<uint64_t>(given.p), given.bytesize, call);
}

void after_free(Data data, CallRecord& call) {
  const std::lock_guard lock(hook_state().mutex);
  const auto entry = hook_state().allocation_bytes.extract(parameters<cuMemFree_v2_params>(data).dptr);
  if (entry) call.bytes = entry.mapped();
}

template <bool kIsUpload>
void after_write(Data data, CallRecord& /*call*/) {
  const auto& given = parameters<cuMemcpyHtoD_v2_params>(data);
  Kernels::instance().note_write({given.dstDevice, given.ByteCount}, kIsUpload);
}

void after_record_event(Data data, CallRecord& call) {
  call.site = current_call_site();
  const std::lock_guard lock(hook_state().mutex);
  hook_state().events[parameters<cuEventRecord_params>(data).hEvent] = {call.start, Session::instance().paused_ns,
                                                                        call.site};
}

/// The program gets the time without the replays that fell between its events.
void after_elapsed_time(Data data, CallRecord& /*call*/) {
  const auto& given = parameters<cuEventElapsedTime_v2_params>(data);
  const std::lock_guard lock(hook_state().mutex);
  const RecordedEvent first = hook_state().events[given.hStart], last = hook_state().events[given.hEnd];
  if (first.called == 0 || last.called < first.called) return;
  float& milliseconds = *given.pMilliseconds;
  if (last.paused_ns > first.paused_ns) {
    milliseconds =
        static_cast<float>(std::max(0.0, milliseconds - static_cast<double>(last.paused_ns - first.paused_ns) / 1e6));
  }
  if (milliseconds <= 0) return;
  Session::instance().writer.add(
      record::activity::SpanRecord{first.called, last.called, static_cast<uint64_t>(milliseconds * 1e6), first.site});
}

void after_begin_capture(Data /*data*/, CallRecord& /*call*/) { ++hook_state().captures; }

void before_end_capture(Data /*data*/, CallRecord& /*call*/) {
  if (hook_state().captures > 0) --hook_state().captures;
}

}  // namespace

bool is_capturing() { return hook_state().captures > 0; }

bool count_launch(const char* mangled_name, bool is_asked_for) {
  Session& session = Session::instance();
  session.launch_names.add(session.launches_made++, mangled_name, session.kernels_seen);
  return session.limit.count(is_asked_for) == record::LaunchLimit::Standing::kLast;
}

void stop_in(CallRecord& call) {
  call.site = current_call_site();
  call.end = now_ns();
  Session::instance().writer.add(call);
  stop_as_asked();
}

Hooks hooks_for(std::string_view name) {
  struct Row {
    std::vector<std::string_view> names;
    Hooks hooks;
  };
  const std::vector<Row> rows = {
      {{"cuLaunchKernel"}, {before_launch<cuLaunchKernel_params>, after_launch}},
      {{"cuLaunchCooperativeKernel"}, {before_launch<cuLaunchCooperativeKernel_params>, after_launch}},
      {{"cuLaunchKernelEx"}, {before_configured_launch, after_launch}},
      {{"cuLibraryLoadData"}, {.after = after_load_from_memory<true>}},
      {{"cuModuleLoadData", "cuModuleLoadDataEx", "cuModuleLoadFatBinary"}, {.after = after_load_from_memory<false>}},
      {{"cuLibraryLoadFromFile"}, {.after = after_load_from_file<true>}},
      {{"cuModuleLoad"}, {.after = after_load_from_file<false>}},
      {{"cuLibraryUnload", "cuModuleUnload"}, {.before = before_unload}},
      {{"cuLibraryGetKernel"}, {.after = after_get_kernel<true>}},
      {{"cuModuleGetFunction"}, {.after = after_get_kernel<false>}},
      {{"cuKernelGetFunction"}, {.after = after_get_function}},
      {{"cuLibraryGetModule"}, {.after = after_get_module}},
      {{"cuMemAlloc", "cuMemAllocHost", "cuMemHostAlloc"}, {.after = after_allocate}},
      {{"cuMemAllocManaged"}, {.after = after_allocate_managed}},
      {{"cuMemAllocPitch"}, {.after = after_allocate_rows}},
      {{"cuMemHostRegister"}, {.after = after_register}},
      {{"cuMemFree", "cuMemFreeHost", "cuMemHostUnregister"}, {.after = after_free}},
      {{"cuMemcpyHtoD", "cuMemcpyHtoDAsync"}, {.after = after_write<true>}},
      {{"cuMemcpyDtoD", "cuMemcpyDtoDAsync", "cuMemsetD8", "cuMemsetD8Async"}, {.after = after_write<false>}},
      {{"cuEventRecord", "cuEventRecordWithFlags"}, {.after = after_record_event}},
      {{"cuEventElapsedTime"}, {.after = after_elapsed_time}},
      {{"cuStreamBeginCapture", "cuStreamBeginCaptureToGraph"}, {.after = after_begin_capture}},
      {{"cuStreamEndCapture"}, {.before = before_end_capture}},
  };
  const auto found = std::find_if(rows.begin(), rows.end(), [name](const Row& row) {
    return std::find(row.names.begin(), row.names.end(), name) != row.names.end();
  });
  return found != rows.end() ? found->hooks : Hooks{};
}

}  // namespace warpwhy::cupti
