// What calls, copies and memsets take on the simulated GPU, from the parameters in its file.
#pragma once

#include <cstdint>
#include <mutex>

#include "device/time/clock.h"
#include "gpu/gpu.h"
#include "record/host_traffic.h"
#include "record/timeline.h"

namespace warpwhy::device {

/// The host's time in a call that submits work, and how far into the call the device can begin.
struct Submission {
  uint64_t host_ns = 0, delay_ns = 0;
};

Submission submission_cost(const gpu::Timing& timing);
/// How long after the end of the work a call that waits for it returns.
uint64_t wake_up_ns(const gpu::Timing& timing);
Demand transfer_demand(const gpu::Gpu& gpu, record::TransferKind kind, uint64_t bytes, bool pageable);
Demand migration_demand(const gpu::Gpu& gpu, record::TransferKind kind, const record::Migration& migration);
/// A launch holds an SM for each block, up to all of them.
Demand launch_demand(const gpu::Gpu& gpu, double time_ns, uint64_t blocks);

/// The driver maps device memory in pages of 2 MiB, which is slow, and hands out small allocations from pages that it
/// has already. Safe for several threads.
class AllocationCosts {
 public:
  explicit AllocationCosts(const gpu::Timing& timing) : timing_(timing) {}

  /// `kind` is kAllocate, kFree, kPin or kUnpin.
  uint64_t take(record::CallKind kind, uint64_t bytes);

 private:
  bool changes_pages(bool allocates, uint64_t bytes);

  const gpu::Timing& timing_;
  std::mutex mutex_;
  uint64_t small_bytes_ = 0;
};

}  // namespace warpwhy::device
