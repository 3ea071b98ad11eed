// What one launch did on the device, by source line.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "record/bugs.h"
#include "record/counters.h"
#include "record/data_use.h"
#include "record/prediction.h"
#include "record/source_line.h"
#include "record/workload.h"
#include "support/dim3.h"

namespace warpwhy::record {

struct LineCounters {
  SourceLine source;
  Counters counters;

  bool operator==(const LineCounters&) const = default;
};

/// The memory instructions of one line that have the same space, kind and width.
struct Access {
  SourceLine source;
  Space space = Space::kGlobal;
  AccessKind kind = AccessKind::kLoad;
  int bytes_per_lane = 0;
  uint64_t requests = 0;
  uint64_t lanes = 0;
  uint64_t cost = 0;   ///< Sectors; wavefronts for shared memory; distinct addresses for constant memory.
  uint64_t ideal = 0;  ///< The least that the same requests could cost.
  /// The costliest request of the first block that made one: each lane's address, and which lanes were active.
  std::vector<uint64_t> example_addresses;
  uint32_t example_mask = 0;
  std::string variable;      ///< The shared array that the example falls in, as the source names it, if known.
  bool is_fragment = false;  ///< A matrix instruction makes it, and so chooses each lane's part.

  bool operator==(const Access&) const = default;
};

/// The branches of one line that split a warp at least once.
struct Branch {
  SourceLine source;
  bool is_loop = false;  ///< Lanes leave a loop after different numbers of trips.
  uint64_t executions = 0;
  uint64_t divergent = 0;
  /// What ran between the branch and the point where its lanes meet again.
  uint64_t region_warp_instructions = 0;
  uint64_t region_thread_instructions = 0;
  bool predicated = false;  ///< So short that the GPU runs it without branching.

  bool operator==(const Branch&) const = default;
};

enum class FaultKind : uint8_t { kOutOfBounds, kMisaligned, kUseAfterFree };

/// The bad accesses of one kind on one line. The thread is the first of them in the grid's order.
struct Fault {
  FaultKind fault = FaultKind::kOutOfBounds;
  SourceLine source;
  Space space = Space::kGlobal;
  AccessKind kind = AccessKind::kLoad;
  int bytes = 0;
  uint64_t address = 0;  ///< For shared and local memory, the offset into it.
  Dim3 block, thread;
  uint64_t count = 0;  ///< Of lanes.
  /// The nearest one; for shared and local memory, all that the block or thread has. None for a wild pointer.
  std::optional<AllocationInfo> allocation;

  bool operator==(const Fault&) const = default;
};

/// One side of a race.
struct RacingAccess {
  SourceLine source;
  AccessKind kind = AccessKind::kLoad;
  bool is_plain = true;  ///< Neither atomic, relaxed nor volatile.
  Dim3 block, thread;
  bool is_thread_known = true;  ///< If not, it was a thread of another block.

  bool operator==(const RacingAccess&) const = default;
};

/// Only the first kind can change a result on today's GPUs.
enum class RaceKind : uint8_t {
  kConflict,
  kSameValue,  ///< Both are stores, of the same bytes.
  kLockstep,   ///< Volatile shared accesses by lanes of one warp, with no __syncwarp between them.
};

/// What the two threads have in common.
enum class RaceReach : uint8_t { kWarp, kBlock, kGrid };

enum class RaceCause : uint8_t {
  kUnordered,
  kMissingFence,       ///< The writer set a flag that the reader read, with no fence before it.
  kBlockScope,         ///< An atomic holds only within its block.
  kPendingCopy,        ///< Nobody has waited for a cp.async.
  kReadOnlyLoad,       ///< __ldg of what the launch has written.
  kMissingAcquire,     ///< The reader loaded the writer's flag as relaxed, with no fence after it.
  kPendingProduct,     ///< The write does not come after the wait for a wgmma that reads those bytes.
  kPendingBulkCopy,    ///< The thread has not waited for a bulk copy's mbarrier or group.
  kMissingProxyFence,  ///< A bulk copy reads an ordinary store to shared memory.
  /// In these two, the block that holds the shared memory may have ended, and `earlier` only names that block.
  kExitedBlock,
  kExitDuringCopy,
  kUnfencedOperand,  ///< Like kMissingProxyFence, but a wgmma reads it.
};

/// Accesses of two threads that nothing orders: the first such pair of the gravest kind, for one pair of lines.
struct Race {
  RaceKind kind = RaceKind::kConflict;
  RaceReach reach = RaceReach::kGrid;
  Space space = Space::kGlobal;
  RacingAccess earlier, later;  ///< As the simulator happened to run them.
  uint64_t offset = 0;          ///< Into the allocation.
  AllocationInfo allocation;    ///< For shared memory, the variable.
  RaceCause cause = RaceCause::kUnordered;
  SourceLine flag;  ///< Where a fence is missing, the line that sets the flag.

  bool operator==(const Race&) const = default;
};

/// A block's barrier that opened without all of its threads at the same line. It is the first in the grid's order.
struct DivergentBarrier {
  SourceLine source;
  Dim3 block;
  int arrived = 0;          ///< Threads at `source`.
  int exited = 0;           ///< Threads that had left the kernel.
  int elsewhere = 0;        ///< Threads at another barrier.
  SourceLine other_source;  ///< That barrier; or where threads that went round this one carried on.

  bool operator==(const DivergentBarrier&) const = default;
};

/// What a launch has to do however it is written. Operations are counted as in Counters.
struct LeastWork {
  uint64_t distinct_bytes = 0;  ///< Those that it reads plus those that it writes, estimated from a sample.
  /// Products of 16-bit floats count as FP16, and a routine that has a fast version counts as one special operation.
  uint64_t fp16_operations = 0, fp32_operations = 0;
  uint64_t integer_operations = 0;  ///< Those that go into stored values.
  uint64_t special_operations = 0;

  bool operator==(const LeastWork&) const = default;
};

/// The part of a line's work that it did for one call in the kernel, into which its function was inlined.
struct InlinedCall {
  SourceLine source, call;
  uint64_t warp_instructions = 0;

  bool operator==(const InlinedCall&) const = default;
};

struct Execution {
  Counters totals;
  std::vector<LineCounters> lines;  ///< In order of file and line.
  std::vector<Access> accesses;
  std::vector<Branch> branches;
  std::vector<Fault> faults;
  std::optional<Prediction> prediction;
  std::optional<Workload> workload;
  std::vector<DivergentBarrier> divergent_barriers;
  bool races_checked = false;
  std::vector<Race> races;
  /// The lines at which floating-point atomics added. Their sums round differently in another order of threads.
  std::vector<SourceLine> float_atomics;
  std::vector<Abort> aborts;
  std::vector<BadMask> bad_masks;
  bool values_checked = false;  ///< For the next two.
  std::vector<UndefinedUse> undefined_uses;
  std::vector<IndexOverflow> index_overflows;
  std::optional<SteadyWork> steady_work;  ///< Older saved runs have none.
  std::optional<LeastWork> least_work;    ///< Nor this.
  std::vector<InlinedCall> inlined_calls;
  DataUse data;
  std::vector<EarlyRead> early_reads;
  std::optional<HeapOverflow> heap_overflow;

  bool operator==(const Execution&) const = default;
};

/// A constant that a kernel multiplies blockIdx by.
struct BlockStride {
  int axis = 0;  ///< 0 for x.
  uint64_t elements = 0;
  SourceLine source;

  bool operator==(const BlockStride&) const = default;
};

/// What shows whether a kernel can run with another block size.
struct BlockIndexing {
  bool reads_block_size = true;
  std::vector<BlockStride> strides;

  bool operator==(const BlockIndexing&) const = default;
};

/// The kinds of floating-point arithmetic that a line compiled to.
struct FloatLine {
  SourceLine source;
  std::vector<std::string> instructions;  ///< As PTX spells them, each once: "fma.rn.f32".

  bool operator==(const FloatLine&) const = default;
};

struct OpcodeCount {
  std::string opcode;
  int count = 0;

  bool operator==(const OpcodeCount&) const = default;
};

/// The first instructions as text and, to keep a saved run small, only the opcodes of the rest.
struct CodeExcerpt {
  std::vector<std::string> first;
  std::vector<OpcodeCount> rest;  ///< The commonest comes first.

  bool operator==(const CodeExcerpt&) const = default;
};

/// What a line compiled to, whether it ran or not.
struct CompiledLine {
  SourceLine source;
  CodeExcerpt ptx, machine;

  bool operator==(const CompiledLine&) const = default;
};

/// What is known of a kernel without running it.
struct Kernel {
  std::string name;  ///< Demangled, without return type and parameters: "transpose<32>".
  std::string mangled_name;
  SourceLine source;
  int registers_per_thread = 0;  ///< 0 where the program holds no machine code for the GPU.
  int static_shared_bytes = 0;
  int stack_bytes = 0;
  bool debug_build = false;
  BlockIndexing indexing;
  std::vector<int> lines_with_code;    ///< Of `source.file`, rising: those that left an instruction, run or not.
  std::vector<FloatLine> float_lines;  ///< In order of file and line.
  std::vector<CompiledLine> code;      ///< Likewise. Older saved runs have none.
  int code_capability = 0;             ///< 90 if `code` has machine code for sm_90, and 0 if it has none.

  /// One of CUB's or Thrust's, which is not the user's to change.
  bool is_library() const { return name.starts_with("cub::") || name.starts_with("thrust::"); }

  bool operator==(const Kernel&) const = default;
};

}  // namespace warpwhy::record
