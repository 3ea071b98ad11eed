#include "device/time/costs.h"

#include <algorithm>
#include <cmath>

#include "model/host_memory.h"

namespace warpwhy::device {
namespace {

using record::CallKind;
using record::TransferKind;

constexpr double kBytesPerMib = 1 << 20;

uint64_t whole_ns(double time_ns) { return std::llround(std::max(time_ns, 0.0)); }

}  // namespace

// Events around one empty launch then read what each of many takes.
Submission submission_cost(const gpu::Timing& timing) {
  return {whole_ns(timing.launch_gap_ns), whole_ns(timing.launch_gap_ns - timing.kernel_overhead_ns)};
}

// A launch and a wait make the same trip to the card and back as a short blocking copy does.
uint64_t wake_up_ns(const gpu::Timing& timing) {
  return whole_ns(timing.copy_latency_ns - static_cast<double>(submission_cost(timing).delay_ns));
}

Demand transfer_demand(const gpu::Gpu& gpu, TransferKind kind, uint64_t bytes, bool pageable) {
  const gpu::Timing& timing = gpu.timing;
  const auto size = static_cast<double>(bytes);  // A GB a second is a byte a nanosecond.
  const auto across_bus = [&](EngineKind engine, double rate) {
    return Demand{wake_up_ns(timing) + whole_ns(size / rate), engine};
  };
  switch (kind) {
    case TransferKind::kFill:
      return {whole_ns(timing.kernel_overhead_ns + size / timing.dram_write_gb_per_s), EngineKind::kSms, gpu.sm_count};
    case TransferKind::kWithinDevice:
      return {whole_ns(timing.kernel_overhead_ns + 2 * size / timing.dram_copy_gb_per_s), EngineKind::kSms,
              gpu.sm_count};
    case TransferKind::kToDevice:
      return across_bus(EngineKind::kToDevice,
                        pageable ? timing.pageable_to_device_gb_per_s : timing.pinned_to_device_gb_per_s);
    case TransferKind::kToHost:
      return across_bus(EngineKind::kToHost,
                        pageable ? timing.pageable_to_host_gb_per_s : timing.pinned_to_host_gb_per_s);
    default: break;
  }
  // The host's own copying is also what limits a pageable transfer.
  return across_bus(EngineKind::kToHost, timing.pageable_to_host_gb_per_s);
}

Demand migration_demand(const gpu::Gpu& gpu, TransferKind kind, const record::Migration& migration) {
  const bool is_to_host = kind == TransferKind::kPrefetchToHost || kind == TransferKind::kFaultsToHost;
  return {whole_ns(model::migration_ns(migration, kind, gpu.timing)),
          is_to_host ? EngineKind::kToHost : EngineKind::kToDevice};
}

Demand launch_demand(const gpu::Gpu& gpu, double time_ns, uint64_t blocks) {
  return {whole_ns(time_ns), EngineKind::kSms, static_cast<int>(std::min<uint64_t>(blocks, gpu.sm_count))};
}

bool AllocationCosts::changes_pages(bool allocates, uint64_t bytes) {
  constexpr uint64_t kPageBytes = 2 << 20;
  if (bytes > kPageBytes / 2) return true;
  const auto pages = [this] { return (small_bytes_ + kPageBytes - 1) / kPageBytes; };
  const std::lock_guard lock(mutex_);
  const uint64_t before = pages();
  small_bytes_ = allocates ? small_bytes_ + bytes : small_bytes_ - std::min(bytes, small_bytes_);
  return pages() != before;
}

uint64_t AllocationCosts::take(CallKind kind, uint64_t bytes) {
  const double mib = static_cast<double>(bytes) / kBytesPerMib;
  if (kind == CallKind::kPin) return whole_ns(timing_.pinned_malloc_ns + mib * timing_.pinned_malloc_ns_per_mib);
  const bool allocates = kind == CallKind::kAllocate;
  const double by_size =
      allocates ? timing_.malloc_ns + mib * timing_.malloc_ns_per_mib : timing_.free_ns + mib * timing_.free_ns_per_mib;
  const bool maps = kind == CallKind::kUnpin || changes_pages(allocates, bytes);
  return whole_ns(std::max(by_size, maps ? timing_.page_mapping_ns : 0));
}

}  // namespace warpwhy::device
