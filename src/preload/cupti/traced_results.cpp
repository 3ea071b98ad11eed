#include "preload/cupti/traced_results.h"

#include "preload/cupti/gpu_memory.h"
#include "preload/cupti/idle_device.h"
#include "preload/cupti/session.h"

namespace warpwhy::cupti {
namespace {

CUcontext current_context() {
  CUcontext context = nullptr;
  Session::instance().try_driver("cuCtxGetCurrent", &context);
  return context;
}

/// It hardly waits, as the work may be waiting for the host.
bool device_is_idle() { return wait_until_idle(current_context(), std::chrono::milliseconds(20)) == CUDA_SUCCESS; }

}  // namespace

TracedResults* TracedResults::instance() {
  static auto* const results = Session::instance().settings.records_results ? new TracedResults : nullptr;
  return results;
}

void TracedResults::on_allocated(const observe::ResultBuffer& buffer) {
  const std::lock_guard lock(mutex_);
  buffers_[buffer.address] = buffer;
}

void TracedResults::on_freeing(uint64_t address) {
  // Freeing waits for the device in any case.
  const std::optional<observe::ResultBuffer> buffer = buffer_at(address);
  if (buffer && buffer->host_can_read && may_have_written_in_place_) Session::instance().try_driver("cuCtxSynchronize");
  log_.on_freeing(address);
  const std::lock_guard lock(mutex_);
  buffers_.erase(address);
}

void TracedResults::on_launch(const std::string& kernel, std::span<const std::byte> parameters,
                              std::vector<observe::Store> stores, bool is_of_this_launch) {
  const std::vector<uint64_t> given = log_.on_launch_submitted(parameters);
  for (const uint64_t address : given) {
    const std::optional<observe::ResultBuffer> buffer = buffer_at(address);
    // With no accesses to its name, it leaves the types as they are.
    if (buffer && !is_of_this_launch) stores.push_back({{address, address + buffer->bytes - 1, 1}});
  }
  for (const observe::Store& store : stores) {
    const std::optional<observe::ResultBuffer> buffer = buffer_at(store.places.first);
    if (buffer && buffer->host_can_read) may_have_written_in_place_ = true;
  }
  log_.on_launch_finished(kernel, given, stores);
}

void TracedResults::on_host_waited() {
  if (!may_have_written_in_place_ || !device_is_idle()) return;
  may_have_written_in_place_ = false;
  log_.on_host_waited();
}

std::optional<observe::ResultBuffer> TracedResults::buffer_at(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto after = buffers_.upper_bound(address);
  if (after == buffers_.begin()) return std::nullopt;
  const observe::ResultBuffer& buffer = std::prev(after)->second;
  return address - buffer.address < buffer.bytes ? std::optional(buffer) : std::nullopt;
}

std::span<const std::byte> TracedResults::read(uint64_t address, uint64_t bytes) {
  bytes_read_.resize(bytes);
  GpuMemory(current_context()).read({address, bytes}, bytes_read_.data());
  return bytes_read_;
}

void TracedResults::add_result(const record::Result& result) { Session::instance().writer.add_result(result); }

}  // namespace warpwhy::cupti
