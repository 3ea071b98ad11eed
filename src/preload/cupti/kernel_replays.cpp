// What happens just before a real launch: the kernel is read at its first, and replayed where the plan wants it.
#include <array>
#include <cstring>

#include "observe/names.h"
#include "preload/cupti/driver_hooks.h"
#include "preload/cupti/gpu_memory.h"
#include "preload/cupti/idle_device.h"
#include "preload/cupti/kernels.h"
#include "preload/cupti/pause.h"
#include "preload/cupti/session.h"
#include "preload/cupti/traced_results.h"
#include "support/error.h"
#include "support/text.h"

namespace warpwhy::cupti {
namespace {

constexpr uint64_t kSecondsForAllReplays = 60;
constexpr std::string_view kCodeNotSeen = "the tracer did not see where its code came from";

/// The kernels that --kernel leaves out are replayed only for their errors, and must leave time for the others.
constexpr int kMostReplaysIfLeftOut = 16;

bool replay_time_is_up(bool is_asked_for) {
  return Session::instance().paused_ns > kSecondsForAllReplays * 1'000'000'000 / (is_asked_for ? 1 : 2);
}

void check_replay_time(bool is_asked_for) {
  if (replay_time_is_up(is_asked_for))
    fail("the run's {} s for replays are used up; choose kernels with --kernel", kSecondsForAllReplays);
}

std::vector<std::byte> pack_arguments(const std::vector<device::Parameter>& parameters, uint32_t total_bytes,
                                      const DriverLaunch& launch) {
  if (launch.arguments != nullptr) return device::pack_parameters(parameters, launch.arguments);
  std::vector<std::byte> bytes(total_bytes);
  const void* buffer = nullptr;
  size_t given = 0;
  for (void** option = launch.extra; option != nullptr && *option != nullptr; option += 2) {
    const auto key = reinterpret_cast<uintptr_t>(option[0]);
    if (key == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) buffer = option[1];
    if (key == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) given = *static_cast<const size_t*>(option[1]);
  }
  if (buffer != nullptr) std::memcpy(bytes.data(), buffer, std::min(given, bytes.size()));
  return bytes;
}

/// The driver is about to refuse such a launch.
bool is_beyond_limits(const gpu::Gpu& gpu, const DriverLaunch& launch) {
  return launch.grid.count() == 0 || launch.block.count() == 0 ||
         launch.block.count() > static_cast<uint64_t>(gpu.limits.threads_per_block) ||
         launch.dynamic_shared_bytes > static_cast<uint32_t>(gpu.limits.shared_per_block_optin);
}

/// So it is if the grid is no whole number of its clusters, or they are not those of the kernel.
bool has_wrong_clusters(const device::LaunchRequest& request) {
  const std::optional<Dim3>& required = request.kernel->required_cluster;
  const Dim3 cluster = request.cluster.value_or(required.value_or(Dim3{})), grid = request.grid;
  return grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0 ||
         cluster != required.value_or(cluster);
}

/// That of cudaFuncSetAttribute, if the program has set one.
std::optional<Dim3> cluster_attribute(const Session& session, CUfunction function) {
  std::array<int, 3> sides{};
  for (int axis = 0; axis < 3; ++axis)
    session.try_driver("cuFuncGetAttribute", &sides.at(axis), CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis,
                       function);
  const Dim3 cluster{static_cast<uint32_t>(sides[0]), static_cast<uint32_t>(sides[1]), static_cast<uint32_t>(sides[2])};
  return cluster.count() > 0 ? std::optional(cluster) : std::nullopt;
}

}  // namespace

const gpu::Gpu& Kernels::traced_gpu() {
  if (!gpu_) gpu_ = gpu::load_gpu(Session::instance().settings.gpu_file);
  return *gpu_;
}

replay::Replayer& Kernels::replayer() {
  if (!replayer_) replayer_.emplace(traced_gpu(), Session::instance().settings, replay::Replayer::Limits{});
  return *replayer_;
}

void Kernels::before_launch(const DriverLaunch& launch, record::activity::CallRecord& call) {
  const std::lock_guard lock(mutex_);
  const auto known = kernels_.find(launch.function);
  if (known == kernels_.end()) return;
  Kernel& kernel = *known->second;
  bool was_replayed = false;
  try {
    if (!kernel.is_examined) examine(kernel, launch, call);
    was_replayed = kernel.is_replayable && replay_if_due(kernel, launch, call);
  } catch (const std::exception& error) {
    give_up_on(kernel, split_lines(error.what()).at(0));
  }
  call.description = kernel.description;
  if (TracedResults* results = TracedResults::instance()) {
    results->on_launch(observe::kernel_name(kernel.mangled_name),
                       pack_arguments(kernel.parameters, kernel.parameter_bytes, launch), kernel.stores, was_replayed);
  }
}

bool Kernels::after_launch(CUfunction function, const char* mangled_name) {
  const std::lock_guard lock(mutex_);
  return known_kernel(function, mangled_name)->is_recorded;
}

const std::shared_ptr<Kernels::Kernel>& Kernels::known_kernel(CUfunction function, const char* mangled_name) {
  std::shared_ptr<Kernel>& known = kernels_[function];
  if (!known) {
    known = std::make_shared<Kernel>(Kernel{.mangled_name = mangled_name});
    begin_examining(*known);
    give_up_on(*known, kCodeNotSeen);
  }
  return known;
}

Kernels::KeptLaunch Kernels::keep_launch(const DriverLaunch& launch, record::activity::CallRecord& call) {
  const std::lock_guard lock(mutex_);
  KeptLaunch kept{kernel_of_node(launch.function), launch};
  Kernel& kernel = *kept.kernel;
  kept.launch.arguments = kept.launch.extra = nullptr;
  kept.name = Session::instance().writer.add_text(kernel.mangled_name);
  kernel.is_recorded = Session::instance().records_kernel(observe::kernel_name(kernel.mangled_name));
  try {
    // Waiting for the device would spoil a capture.
    if (!kernel.is_examined && !is_capturing()) examine(kernel, launch, call);
    if (kernel.description != 0) kept.request = request_for(kernel, launch);
  } catch (const std::exception& error) {
    give_up_on(kernel, split_lines(error.what()).at(0));
  }
  return kept;
}

void Kernels::give_up_on(Kernel& kernel, std::string_view reason) {
  kernel.is_replayable = false;
  Session::instance().writer.add_remark(
      {observe::kernel_name(kernel.mangled_name), fmt::format("not replayed: {}.", reason)});
}

void Kernels::begin_examining(Kernel& kernel) {
  kernel.is_examined = true;
  kernel.is_recorded = Session::instance().records_kernel(observe::kernel_name(kernel.mangled_name));
}

void Kernels::examine(Kernel& kernel, const DriverLaunch& launch, record::activity::CallRecord& call) {
  Session& session = Session::instance();
  begin_examining(kernel);
  if (!kernel.code) return give_up_on(kernel, kCodeNotSeen);
  if (!kernel.code->image.has_ptx(traced_gpu().capability())) fail("it has no PTX for this GPU");

  check_replay_time(kernel.is_recorded);
  wait_for_device(kernel, launch, call);
  const Pause pause;
  const device::Kernel& loaded = load(kernel, launch);
  kernel.description = session.writer.add_description(loaded.info);
  kernel.parameters = loaded.parameters;
  kernel.parameter_bytes = loaded.parameter_bytes;
  kernel.plan = replay::ReplayPlan(kernel.is_recorded
                                       ? session.settings.replays_for_each_kernel
                                       : std::min(session.settings.replays_for_each_kernel, kMostReplaysIfLeftOut));
  kernel.is_replayable = session.settings.replays_for_each_kernel > 0;
}

device::LaunchRequest Kernels::request_for(const Kernel& kernel, const DriverLaunch& launch) {
  return {.grid = launch.grid,
          .block = launch.block,
          .dynamic_shared_bytes = launch.dynamic_shared_bytes,
          .cooperative = launch.cooperative,
          .parameters = pack_arguments(kernel.parameters, kernel.parameter_bytes, launch),
          .cluster = launch.cluster};
}

bool Kernels::is_due(const Kernel& kernel, replay::LaunchKey key) {
  if (!kernel.plan.wants(key)) return false;
  if (kernel.plan.replay_for(key) != 0 && replay_time_is_up(kernel.is_recorded)) return false;
  check_replay_time(kernel.is_recorded);
  return true;
}

bool Kernels::replay_if_due(Kernel& kernel, const DriverLaunch& launch, record::activity::CallRecord& call) {
  if (is_beyond_limits(traced_gpu(), launch)) return false;
  device::LaunchRequest request = request_for(kernel, launch);
  const replay::LaunchKey key = replay::key_of(request, uploads_);
  call.replay = kernel.plan.replay_for(key);
  if (!is_due(kernel, key)) return false;

  wait_for_device(kernel, launch, call);
  const Pause pause;
  request = completed(std::move(request), kernel, launch);
  if (has_wrong_clusters(request)) return false;
  GpuMemory memory(launch.context);
  const record::activity::Replay replay = run_replay(kernel, std::move(request), memory);
  call.replay = Session::instance().writer.add_replay(replay.sampled_blocks, replay.execution);
  kernel.plan.add(key, call.replay);
  return replay.sampled_blocks == 0;
}

device::LaunchRequest Kernels::completed(device::LaunchRequest request, const Kernel& kernel,
                                         const DriverLaunch& launch) {
  const Session& session = Session::instance();
  request.kernel = &load(kernel, launch);
  CUfunction function = launch.function;
  if (kernel.library_kernel == nullptr ||
      session.try_driver("cuKernelGetFunction", &function, kernel.library_kernel) == CUDA_SUCCESS) {
    session.try_driver("cuFuncGetAttribute", &request.carveout_percent,
                       CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, function);
    if (!request.cluster) request.cluster = cluster_attribute(session, function);
  }
  session.try_driver("cuCtxGetLimit", &request.stack_limit, CU_LIMIT_STACK_SIZE);
  return request;
}

record::activity::Replay Kernels::run_replay(Kernel& kernel, device::LaunchRequest request,
                                             replay::RealMemory& memory) {
  for (const replay::AddressRange& range : std::exchange(writes_, {})) replayer().note_write(range);
  record::activity::Replay replay = replayer().run(kernel.code->loaded.value(), std::move(request), memory);
  kernel.stores = replayer().stores();
  return replay;
}

const device::Kernel& Kernels::load(const Kernel& kernel, const DriverLaunch& launch) {
  Code& code = *kernel.code;
  const auto find_variable = [&code](const std::string& name) -> std::optional<uint64_t> {
    CUdeviceptr address = 0;
    size_t bytes = 0;
    const auto ask = [&](const char* call) {
      return Session::instance().try_driver(call, &address, &bytes, code.handle, name.c_str()) == CUDA_SUCCESS;
    };
    const bool is_managed = code.is_library && ask("cuLibraryGetManaged");
    const bool found = is_managed || ask(code.is_library ? "cuLibraryGetGlobal" : "cuModuleGetGlobal_v2");
    if (TracedResults* results = TracedResults::instance(); results != nullptr && found) {
      results->on_allocated({address, bytes, is_managed});
    }
    return found ? std::optional<uint64_t>(address) : std::nullopt;
  };
  if (!code.loaded || code.context_id != launch.context_id) {
    binary::DeviceCode contents = code.image.read(traced_gpu().capability());
    if (contents.ptx.empty()) fail("it has no PTX for this GPU");
    code.loaded = replayer().load(std::move(contents), find_variable);
    code.context_id = launch.context_id;
  }
  const device::Kernel* found = code.loaded->code->kernel(kernel.mangled_name);
  if (found == nullptr) fail("its module's PTX does not hold it");
  return *found;
}

// A replay needs memory as the launch will find it, and a pause can be cut out only if the device rests in it.
void Kernels::wait_for_device(const Kernel& kernel, const DriverLaunch& launch, record::activity::CallRecord& call) {
  const Session& session = Session::instance();
  // This makes the driver load the kernel now, in the program's time, and not when the tracer asks about it.
  if (CUfunction function = nullptr; kernel.library_kernel != nullptr) {
    session.call_driver("cuKernelGetFunction", &function, kernel.library_kernel);
  }
  const uint64_t start = now_ns();
  const int status = wait_until_idle(launch.context, patience_);
  call.waited += now_ns() - start;
  if (status == CUDA_ERROR_NOT_READY) {
    patience_ = std::chrono::milliseconds(100);
    fail("earlier work on the GPU did not finish in time");
  }
  if (status != CUDA_SUCCESS) fail("earlier work on the GPU failed with error {}", status);
}

}  // namespace warpwhy::cupti
