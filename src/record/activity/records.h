// What the tracer writes in a process on a real GPU: CUPTI's records, cut down to what a profile needs.
//
// A trace lives for one run, between a tracer and a warpwhy of the same build. After kTraceMagic each record is a
// RecordHeader and its bytes: for the structs here, as they lie in memory. Times are from CLOCK_MONOTONIC.
#pragma once

#include <cstdint>
#include <string_view>

#include "record/timeline.h"
#include "support/dim3.h"

namespace warpwhy::record::activity {

inline constexpr std::string_view kTraceMagic = "warpwhy trace 1\n";
inline constexpr std::string_view kTraceExtension = ".trace";

/// Texts, sites, descriptions, replays and graphs are numbered from 1 in the order of their records; 0 is none.
enum class RecordKind : uint32_t {
  kCall,
  kKernel,
  kTransfer,
  kOverhead,
  kPause,
  kSpan,
  kMarker,
  kEnd,
  kGraph,  ///< GraphKernels, in an order that their dependencies allow.
  // These are encoded as in a journal.
  kText,         ///< Only the text's bytes.
  kSite,         ///< record::HostFrames.
  kDescription,  ///< A record::Kernel.
  kReplay,       ///< The number of blocks that were run if not all, then a record::Execution.
  kRemark,       ///< A record::Remark.
  kResult,       ///< A record::Result.
};

struct RecordHeader {
  RecordKind kind = RecordKind::kCall;
  uint32_t bytes = 0;
};

/// A call of the runtime or the driver that was not made inside another.
struct CallRecord {
  static constexpr RecordKind kKind = RecordKind::kCall;
  uint64_t start = 0, end = 0;
  uint64_t waited = 0;  ///< For the device, before a replay.
  uint64_t bytes = 0;
  uint32_t correlation = 0;  ///< CUPTI's number for it, which the work that it caused has too.
  uint32_t name = 0, site = 0, thread = 0;
  int32_t error = 0;                     ///< What a call of the runtime returned.
  uint32_t description = 0, replay = 0;  ///< For a launch.
  uint32_t graph = 0;                    ///< For the launch of one.
};

struct KernelRecord {
  static constexpr RecordKind kKind = RecordKind::kKernel;
  uint64_t start = 0, end = 0;
  uint32_t correlation = 0, stream = 0;
  uint32_t mangled_name = 0, name = 0;
  uint32_t grid_x = 0, grid_y = 0, grid_z = 0, block_x = 0, block_y = 0, block_z = 0;
  int32_t registers = 0, static_shared_bytes = 0, dynamic_shared_bytes = 0, carveout_percent = -1;
};

/// A kernel of a graph, at one launch of that graph.
struct GraphKernel {
  uint32_t mangled_name = 0;
  Dim3 grid, block;
  uint32_t description = 0, replay = 0;
};

/// A migration of managed memory has no correlation, and is one of many small pieces.
struct TransferRecord {
  static constexpr RecordKind kKind = RecordKind::kTransfer;
  uint64_t start = 0, end = 0, bytes = 0;
  uint32_t correlation = 0, stream = 0;
  uint32_t kind = 0;  ///< A record::TransferKind.
  uint32_t pageable = 0;
  uint32_t is_of_graph = 0, unused = 0;
};

/// They may overlap, as a module's loading does with the compiling of its PTX.
struct OverheadRecord {
  static constexpr RecordKind kKind = RecordKind::kOverhead;
  uint64_t start = 0, end = 0;
  uint32_t correlation = 0;
  uint32_t kind = 0;  ///< A record::OverheadKind.
};

/// The tracer held the program up, with the device idle. Pauses are written in order, and do not overlap.
struct PauseRecord {
  static constexpr RecordKind kKind = RecordKind::kPause;
  uint64_t start = 0, end = 0;
};

struct SpanRecord {
  static constexpr RecordKind kKind = RecordKind::kSpan;
  uint64_t first_called = 0, last_called = 0, elapsed = 0;
  uint32_t site = 0, unused = 0;
};

/// An end of an NVTX range. Only its start has a name.
struct MarkerRecord {
  static constexpr RecordKind kKind = RecordKind::kMarker;
  uint64_t time = 0;
  uint32_t id = 0, name = 0, thread = 0, is_end = 0;
};

/// All that the process had finished has been written.
struct EndRecord {
  static constexpr RecordKind kKind = RecordKind::kEnd;
  uint32_t stopped = 0;  ///< By --stop-after.
};

/// A profile counts from 0, with -1 for none. Subtracting first keeps a garbled number from overflowing.
constexpr int position_of(uint32_t number) { return static_cast<int>(number - 1); }

}  // namespace warpwhy::record::activity
