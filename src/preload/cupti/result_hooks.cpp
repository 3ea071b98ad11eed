// Where several functions share a hook, their parameters begin alike.
#include "preload/cupti/result_hooks.h"

#include <map>

#include "preload/cupti/session.h"
#include "preload/cupti/traced_results.h"

namespace warpwhy::cupti {
namespace {

using Call = const CUpti_CallbackData&;
using Record = record::activity::CallRecord&;

TracedResults& results() { return *TracedResults::instance(); }
int result_site() { return static_cast<int>(current_call_site()) - 1; }

template <bool kHostCanRead>
void note_buffer(Call call, Record /*record*/) {
  const auto& given = parameters<cuMemAlloc_v2_params>(call);
  results().on_allocated({*given.dptr, given.bytesize, kHostCanRead, false, result_site()});
}

void note_pitched_buffer(Call call, Record /*record*/) {
  const auto& given = parameters<cuMemAllocPitch_v2_params>(call);
  results().on_allocated({*given.dptr, *given.pPitch * given.Height});
}

void note_registered_buffer(Call call, Record /*record*/) {
  const auto& given = parameters<cuMemHostRegister_v2_params>(call);
  results().on_allocated({reinterpret_cast<uint64_t>(given.p), given.bytesize, true, true, result_site()});
}

void note_freeing(Call call, Record /*record*/) {
  if (!is_capturing()) results().on_freeing(parameters<cuMemFree_v2_params>(call).dptr);
}

void note_wait(Call /*call*/, Record /*record*/) {
  if (!is_capturing()) results().on_host_waited();
}

void note_upload_or_fill(Call call, Record /*record*/) {
  const auto& given = parameters<cuMemcpyHtoD_v2_params>(call);
  if (!is_capturing()) results().log().on_overwritten(given.dstDevice, given.ByteCount);
}

void note_copy_on_device(Call call, Record /*record*/) {
  const auto& given = parameters<cuMemcpyDtoD_v2_params>(call);
  if (!is_capturing())
    results().log().on_overwritten(given.dstDevice, given.ByteCount, given.srcDevice, given.ByteCount);
}

/// `Parameters` are those of the call's asynchronous form, of which the other lacks the stream.
template <class Parameters>
void wait_for_copy(Call call) {
  const std::string_view name = call.functionName;
  if (name.find("Async") == std::string_view::npos) return;
  Session::instance().call_driver(name.ends_with("_ptsz") ? "cuStreamSynchronize_ptsz" : "cuStreamSynchronize",
                                  parameters<Parameters>(call).hStream);
}

void record_rows(std::span<const std::byte> bytes, uint64_t width, uint64_t source, uint64_t pitch) {
  if (bytes.empty()) return;
  observe::ResultLog& log = results().log();
  log.on_copied_back(log.take_ticket(result_site()), bytes, width, [=](uint64_t row) { return source + row * pitch; });
  results().on_host_waited();
}

void note_copy_to_host(Call call, Record /*record*/) {
  if (is_capturing()) return;
  wait_for_copy<cuMemcpyDtoHAsync_v2_params>(call);
  const auto& given = parameters<cuMemcpyDtoH_v2_params>(call);
  record_rows({static_cast<const std::byte*>(given.dstHost), given.ByteCount}, given.ByteCount, given.srcDevice, 0);
}

bool lies_on_device(CUdeviceptr address) {
  unsigned type = 0;
  return Session::instance().try_driver("cuPointerGetAttribute", &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) ==
             CUDA_SUCCESS &&
         type == CU_MEMORYTYPE_DEVICE;
}

/// For cudaMemcpyDefault.
void note_any_copy(Call call, Record record) {
  const auto& given = parameters<cuMemcpy_params>(call);
  if (is_capturing()) return;
  if (lies_on_device(given.dst)) return note_copy_on_device(call, record);
  if (lies_on_device(given.src)) note_copy_to_host(call, record);
}

void note_copy_of_rows(Call call, Record /*record*/) {
  const CUDA_MEMCPY2D& copy = *parameters<cuMemcpy2D_v2_params>(call).pCopy;
  if (is_capturing() || copy.dstMemoryType != CU_MEMORYTYPE_HOST || copy.srcMemoryType == CU_MEMORYTYPE_HOST) return;
  wait_for_copy<cuMemcpy2DAsync_v2_params>(call);
  std::vector<std::byte> packed;
  for (size_t row = copy.dstY; row < copy.dstY + copy.Height; ++row) {
    const std::byte* first = static_cast<const std::byte*>(copy.dstHost) + row * copy.dstPitch + copy.dstXInBytes;
    packed.insert(packed.end(), first, first + copy.WidthInBytes);
  }
  const uint64_t source = copy.srcMemoryType == CU_MEMORYTYPE_ARRAY ? 0 : copy.srcDevice;
  record_rows(packed, copy.WidthInBytes, source + copy.srcY * copy.srcPitch + copy.srcXInBytes, copy.srcPitch);
}

}  // namespace

Hooks result_hooks_for(std::string_view name) {
  if (TracedResults::instance() == nullptr) return {};
  if (name.ends_with("Async")) name.remove_suffix(std::string_view("Async").size());
  const std::map<std::string_view, Hooks> rows = {
      {"cuMemAlloc", {.after = note_buffer<false>}},
      {"cuMemAllocFromPool", {.after = note_buffer<false>}},
      {"cuMemAllocManaged", {.after = note_buffer<true>}},
      {"cuMemAllocHost", {.after = note_buffer<true>}},
      {"cuMemHostAlloc", {.after = note_buffer<true>}},
      {"cuMemAllocPitch", {.after = note_pitched_buffer}},
      {"cuMemHostRegister", {.after = note_registered_buffer}},
      {"cuMemFree", {.before = note_freeing}},
      {"cuMemFreeHost", {.before = note_freeing}},
      {"cuMemHostUnregister", {.before = note_freeing}},
      {"cuCtxSynchronize", {.after = note_wait}},
      {"cuStreamSynchronize", {.after = note_wait}},
      {"cuEventSynchronize", {.after = note_wait}},
      {"cuStreamQuery", {.after = note_wait}},
      {"cuEventQuery", {.after = note_wait}},
      {"cuMemcpyHtoD", {.after = note_upload_or_fill}},
      {"cuMemsetD8", {.after = note_upload_or_fill}},
      {"cuMemcpyDtoD", {.after = note_copy_on_device}},
      {"cuMemcpyDtoH", {.after = note_copy_to_host}},
      {"cuMemcpy", {.after = note_any_copy}},
      {"cuMemcpy2D", {.after = note_copy_of_rows}},
      {"cuMemcpy2DUnaligned", {.after = note_copy_of_rows}},
  };
  const auto found = rows.find(name);
  return found != rows.end() ? found->second : Hooks{};
}

}  // namespace warpwhy::cupti
