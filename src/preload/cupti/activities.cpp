// From CUDA 12.0 on, each record only grows at its end. The fields that are read here are in all of its versions.
#include "preload/cupti/activities.h"

#include <cupti.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <unordered_map>

#include "observe/names.h"
#include "preload/cupti/session.h"

namespace warpwhy::cupti {
namespace {

using record::OverheadKind;
using record::TransferKind;

constexpr size_t kActivityBufferBytes = 1 << 20;

TransferKind direction_of(uint8_t copy_kind) {
  switch (copy_kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return TransferKind::kToDevice;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return TransferKind::kToHost;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return TransferKind::kWithinHost;
    default: return TransferKind::kWithinDevice;
  }
}

/// Reads one buffer.
class ActivityReader {
 public:
  void read(const CUpti_Activity& record) {
    switch (record.kind) {
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: add_kernel(as<CUpti_ActivityKernel10>(record)); break;
      case CUPTI_ACTIVITY_KIND_MEMCPY: add_copy(as<CUpti_ActivityMemcpy6>(record)); break;
      case CUPTI_ACTIVITY_KIND_MEMCPY2:
        add_transfer(as<CUpti_ActivityMemcpyPtoP4>(record), TransferKind::kWithinDevice, false);
        break;
      case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        add_migration(as<CUpti_ActivityUnifiedMemoryCounter3>(record));
        break;
      case CUPTI_ACTIVITY_KIND_MEMSET:
        add_transfer(as<CUpti_ActivityMemset4>(record), TransferKind::kFill, false);
        break;
      case CUPTI_ACTIVITY_KIND_JIT: add_overhead(as<CUpti_ActivityJit2>(record), OverheadKind::kJit); break;
      case CUPTI_ACTIVITY_KIND_OVERHEAD: add_loading(as<CUpti_ActivityOverhead3>(record)); break;
      case CUPTI_ACTIVITY_KIND_MARKER: add_marker(as<CUpti_ActivityMarker2>(record)); break;
      default: break;
    }
  }

 private:
  /// 0 for a kernel that --kernel leaves out.
  struct Names {
    uint32_t mangled = 0, plain = 0;
  };

  template <class Record>
  static const Record& as(const CUpti_Activity& record) {
    return reinterpret_cast<const Record&>(record);
  }

  /// Work that had not finished when the records were forced out has no times.
  static bool is_timed(const auto& record) { return record.start != 0 && record.end >= record.start; }

  Names names_of(const char* mangled) {
    const auto [entry, is_new] = names_.try_emplace(mangled);
    if (is_new) {
      entry->second = {session_.writer.add_text(mangled), session_.writer.add_text(observe::kernel_name(mangled))};
    }
    return entry->second;
  }

  void add_kernel(const CUpti_ActivityKernel10& kernel) {
    if (!is_timed(kernel)) return;
    const Names names = names_of(kernel.name != nullptr ? kernel.name : "?");
    const auto size = [](int32_t value) { return static_cast<uint32_t>(value); };
    session_.writer.add(record::activity::KernelRecord{
        kernel.start, kernel.end, kernel.correlationId, kernel.streamId, names.mangled, names.plain, size(kernel.gridX),
        size(kernel.gridY), size(kernel.gridZ), size(kernel.blockX), size(kernel.blockY), size(kernel.blockZ),
        kernel.registersPerThread, kernel.staticSharedMemory, kernel.dynamicSharedMemory,
        kernel.isSharedMemoryCarveoutRequested != 0 ? kernel.sharedMemoryCarveoutRequested : -1});
    ++session_.kernels_seen;
  }

  void add_transfer(const auto& record, TransferKind kind, bool pageable) {
    if (!is_timed(record)) return;
    session_.writer.add(record::activity::TransferRecord{record.start, record.end, record.bytes, record.correlationId,
                                                         record.streamId, static_cast<uint32_t>(kind),
                                                         pageable ? 1U : 0U, record.graphId != 0 ? 1U : 0U});
  }

  void add_copy(const CUpti_ActivityMemcpy6& copy) {
    add_transfer(
        copy, direction_of(copy.copyKind),
        copy.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE || copy.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
  }

  /// The cause that CUPTI calls a prefetch is the driver's own guess after a fault.
  void add_migration(const CUpti_ActivityUnifiedMemoryCounter3& pages) {
    if (!is_timed(pages)) return;
    const bool is_to_host = pages.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH;
    const TransferKind prefetch = is_to_host ? TransferKind::kPrefetchToHost : TransferKind::kPrefetchToDevice;
    const TransferKind faults = is_to_host ? TransferKind::kFaultsToHost : TransferKind::kFaultsToDevice;
    const bool was_asked_for = pages.flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER;
    session_.writer.add(record::activity::TransferRecord{pages.start, pages.end, pages.value, 0, pages.streamId,
                                                         static_cast<uint32_t>(was_asked_for ? prefetch : faults)});
  }

  void add_overhead(const auto& record, OverheadKind kind) {
    if (!is_timed(record)) return;
    session_.writer.add(
        record::activity::OverheadRecord{record.start, record.end, record.correlationId, static_cast<uint32_t>(kind)});
  }

  void add_loading(const CUpti_ActivityOverhead3& record) {
    if (record.overheadKind == CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING ||
        record.overheadKind == CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING) {
      add_overhead(record, OverheadKind::kModuleLoad);
    }
  }

  void add_marker(const CUpti_ActivityMarker2& marker) {
    const bool is_end = (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_END) != 0;
    if (!is_end && (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) == 0) return;
    const uint32_t name = is_end ? 0 : session_.writer.add_text(marker.name != nullptr ? marker.name : "");
    session_.writer.add(record::activity::MarkerRecord{marker.timestamp, marker.id, name, marker.objectId.pt.threadId,
                                                       is_end ? 1U : 0U});
  }

  Session& session_ = Session::instance();
  std::unordered_map<const char*, Names> names_;  ///< CUPTI keeps one copy of each name.
};

// NOLINTBEGIN(*-no-malloc): calloc gives zeroed pages without touching them, in the thread of the program's launch.
void lend_buffer(uint8_t** buffer, size_t* bytes, size_t* most_records) {
  *buffer = static_cast<uint8_t*>(std::calloc(kActivityBufferBytes, 1));
  *bytes = *buffer != nullptr ? kActivityBufferBytes : 0;
  *most_records = 0;
}

void take_buffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*bytes*/,
                 size_t used_bytes) noexcept {
  try {
    ActivityReader reader;
    CUpti_Activity* record = nullptr;
    while (Session::instance().cupti.call("cuptiActivityGetNextRecord", buffer, used_bytes, &record) == CUPTI_SUCCESS) {
      reader.read(*record);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warpwhy: some of the run's records are lost: %s\n", error.what());
  }
  std::free(buffer);
}
// NOLINTEND(*-no-malloc)

}  // namespace

void start_activities() {
  const Session& session = Session::instance();
  uint8_t yes = 1;
  size_t size = sizeof yes;
  // It only saves time, and early versions of CUDA 12 lack it.
  session.cupti.call("cuptiActivitySetAttribute", CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size,
                     static_cast<void*>(&yes));
  session.call_cupti("cuptiSetThreadIdType", CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  session.call_cupti("cuptiActivityRegisterTimestampCallback", &now_ns);
  session.call_cupti("cuptiActivityRegisterCallbacks", &lend_buffer, &take_buffer);
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
        CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_OVERHEAD, CUPTI_ACTIVITY_KIND_JIT,
        CUPTI_ACTIVITY_KIND_MARKER}) {
    session.call_cupti("cuptiActivityEnable", kind);
  }
}

bool start_migrations() {
  static const bool kHasStarted = [] {
    const auto counter = [](CUpti_ActivityUnifiedMemoryCounterKind kind) {
      return CUpti_ActivityUnifiedMemoryCounterConfig{CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
                                                      kind, 0, 1};
    };
    std::array counters{counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD),
                        counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH)};
    const OwnWork own;
    const SharedLibrary& cupti = Session::instance().cupti;
    return cupti.call("cuptiActivityConfigureUnifiedMemoryCounter", counters.data(), uint32_t{counters.size()}) ==
               CUPTI_SUCCESS &&
           cupti.call("cuptiActivityEnable", CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) == CUPTI_SUCCESS;
  }();
  return kHasStarted;
}

void flush_activities(bool last) {
  Session& session = Session::instance();
  session.cupti.call("cuptiActivityFlushAll", last ? uint32_t{CUPTI_ACTIVITY_FLAG_FLUSH_FORCED} : 0U);
  size_t dropped = 0;
  session.cupti.call("cuptiActivityGetNumDroppedRecords", CUcontext{}, 0U, &dropped);
  if (dropped > 0) session.writer.add_remark({"", "CUPTI ran out of room, so some launches and copies are missing."});
  session.writer.flush();
}

}  // namespace warpwhy::cupti
