#include "preload/cublas/handle.h"

#include <climits>

namespace warpwhy::cublas {
namespace {

/// Never destroyed: the program's own destructors may still use their handles.
device::HandleTable<Settings>& handles() {
  static auto* const table = new device::HandleTable<Settings>;
  return *table;
}

void create(const Call& /*call*/, HandleId* handle) { *not_null("handle", handle) = handles().add({}); }

/// As documented, it waits for the device.
void destroy(const Call& call, HandleId handle) {
  settings_of(handle);
  handles().remove(handle);
  call.runtime.wait(call.runtime.all_work());
}

template <auto kMember, class Value>
void change(HandleId handle, Value value) {
  Settings settings = settings_of(handle);
  settings.*kMember = value;
  handles().set(handle, settings);
}

void set_stream(const Call& /*call*/, HandleId handle, cudaStream_t stream) {
  change<&Settings::stream>(handle, stream);
}

void get_stream(const Call& /*call*/, HandleId handle, cudaStream_t* stream) {
  const Settings settings = settings_of(handle);
  *not_null("streamId", stream) = settings.stream;
}

template <int Settings::*kMode>
void get_mode(const Call& /*call*/, HandleId handle, int* mode) {
  const Settings settings = settings_of(handle);
  *not_null("the place for the result", mode) = settings.*kMode;
}

template <int Settings::*kMode, int kLast>
void set_mode(const Call& /*call*/, HandleId handle, int mode) {
  settings_of(handle);
  if (mode < 0 || mode > kLast) refuse_value(fmt::format("{} is not a value that it takes", mode));
  change<kMode>(handle, mode);
}

/// Nothing here needs one. NVIDIA's library takes a misaligned one too.
void set_workspace(const Call& /*call*/, HandleId handle, void* /*workspace*/, size_t /*bytes*/) {
  settings_of(handle);
}

constexpr int kEveryMathFlag = 31;

}  // namespace

Settings settings_of(HandleId handle) {
  const std::optional<Settings> settings = handles().find(handle);
  if (!settings) throw cudart::LibraryRefusal(kNotInitialized, "the handle was never created, or has been destroyed");
  return *settings;
}

Scalar scalar_argument(std::string_view name, const void* pointer, cudaDataType type, bool is_on_device) {
  not_null(name, pointer);
  if (is_on_device) return {.place = vector_at(name, pointer, type, 1, 1)};
  return {.value = load(type, static_cast<const std::byte*>(pointer))};
}

device::SyncPoint submit(const Call& call, cudaStream_t stream, std::initializer_list<uint64_t> pointers,
                         std::function<void(device::LibraryPlan&)> make_plan) {
  return cudart::submit_library_call(call.runtime, stream,
                                     {.name = call.name, .addresses = pointers, .make_plan = std::move(make_plan)});
}

WARPWHY_ENTRY(Create, _v2, Needs::kContext, create, Size, CUDA_R_32F)
WARPWHY_ENTRY(LtCreate, , Needs::kContext, create, Size, CUDA_R_32F)
WARPWHY_SETTING(Destroy, _v2, destroy)
WARPWHY_SETTING(LtDestroy, , destroy)
WARPWHY_SETTING(SetStream, _v2, set_stream)
WARPWHY_SETTING(GetStream, _v2, get_stream)
WARPWHY_SETTING(SetWorkspace, _v2, set_workspace)
WARPWHY_SETTING(GetPointerMode, _v2, get_mode<&Settings::pointer_mode>)
WARPWHY_SETTING(SetPointerMode, _v2, (set_mode<&Settings::pointer_mode, 1>))
WARPWHY_SETTING(GetMathMode, , get_mode<&Settings::math_mode>)
WARPWHY_SETTING(SetMathMode, , (set_mode<&Settings::math_mode, kEveryMathFlag>))
WARPWHY_SETTING(GetAtomicsMode, , get_mode<&Settings::atomics_mode>)
WARPWHY_SETTING(SetAtomicsMode, , (set_mode<&Settings::atomics_mode, 1>))
WARPWHY_SETTING(GetSmCountTarget, , get_mode<&Settings::sm_count_target>)
WARPWHY_SETTING(SetSmCountTarget, , (set_mode<&Settings::sm_count_target, INT_MAX>))

}  // namespace warpwhy::cublas
