// What the checks found in a launch, or in what the host took from the device.
#pragma once

#include <cstdint>
#include <string>

#include "record/source_line.h"
#include "record/workload.h"
#include "support/dim3.h"

namespace warpwhy::record {

enum class Checks : uint8_t {
  kNone,     ///< Only those that cost nothing: bounds, barriers, masks and traps.
  kDefault,  ///< All, but a launch that repeats several clean ones need not be checked for races.
  kFull,
};

/// A block of memory, for a message about an access in or near it.
struct AllocationInfo {
  uint64_t address = 0;
  uint64_t bytes = 0;
  std::string name;       ///< The call that made it ("cudaMalloc") or the variable's name.
  int allocated_at = -1;  ///< Index into Profile::host_sites, or -1.
  int freed_at = -1;      ///< Likewise.

  bool operator==(const AllocationInfo&) const = default;
};

/// The first thread in the grid's order that did something on a line.
struct ThreadAt {
  SourceLine source;
  Dim3 block, thread;

  bool operator==(const ThreadAt&) const = default;
};

enum class AbortKind : uint8_t { kAssert, kTrap, kStackOverflow };

struct Abort {
  AbortKind kind = AbortKind::kAssert;
  ThreadAt at;
  std::string what;                                           ///< The assertion, or the function that found no room.
  uint64_t call_depth = 0, stack_bytes = 0, stack_limit = 0;  ///< Before the call that overflowed.

  bool operator==(const Abort&) const = default;
};

/// The threads that a card runs together would hold more of the heap than there is.
struct HeapOverflow {
  ThreadAt at;  ///< The malloc that takes the most.
  uint64_t threads = 0, needed_bytes = 0, heap_bytes = 0;

  bool operator==(const HeapOverflow&) const = default;
};

enum class MaskFault : uint8_t {
  kCallerNotNamed,
  kMemberAbsent,  ///< A named lane has not exited, and never comes.
  kMasksDiffer,
};

struct BadMask {
  MaskFault fault = MaskFault::kCallerNotNamed;
  ThreadAt at;
  uint32_t mask = 0;
  uint32_t lanes = 0;  ///< Those that are not named, are absent, or give another mask.

  bool operator==(const BadMask&) const = default;
};

/// A use of an accumulator before the wait for the wgmma that writes it.
struct EarlyRead {
  ThreadAt at;
  SourceLine product;
  bool is_committed = true;
  bool lacks_fence = false;  ///< It is a wgmma that uses registers too early: `product` wrote them, if anything did.

  bool operator==(const EarlyRead&) const = default;
};

struct IndexOverflow {
  ThreadAt at;  ///< The access.
  SourceLine computed_at;
  uint64_t exact_value = 0;  ///< Of the arithmetic that wrapped.
  uint64_t allocation_bytes = 0;
  bool is_in_bounds = false;

  bool operator==(const IndexOverflow&) const = default;
};

/// A load of bytes that nothing had written, or a shuffle from a lane that took no part.
struct UndefinedValue {
  ThreadAt read;
  Space space = Space::kGlobal;
  AllocationInfo allocation;  ///< For shared memory, the variable.
  uint64_t offset = 0;
  int source_lane = -1;  ///< Only of a shuffle, as is `mask`.
  uint32_t mask = 0;
  std::string call, operand;  ///< If it was no thread that read them, but a call of a library: "cublasSgemm" and "C".
  int host_site = -1;         ///< Of that call.

  bool operator==(const UndefinedValue&) const = default;
};

enum class UseKind : uint8_t {
  kBranch,
  kAddress,
  kPrinted,
  kStored,  ///< In memory that cannot be followed: managed or mapped memory, or a real GPU's.
  kCopiedToHost,
};

/// Where an undefined value came to matter.
struct UndefinedUse {
  UndefinedValue value;
  int launch = -1;  ///< That read it; -1 for the launch whose execution holds this.
  UseKind kind = UseKind::kBranch;
  SourceLine source;   ///< In a kernel.
  int host_site = -1;  ///< Of a copy.

  bool operator==(const UndefinedUse&) const = default;
};

/// The host took bytes that one more block of a launch would have written.
struct UnwrittenOutput {
  SourceLine source;  ///< The store.
  int launch = -1;
  int axis = 0;                ///< 0 for x.
  bool lacks_threads = false;  ///< The block is too small, rather than the grid.
  AllocationInfo allocation;
  uint64_t offset = 0;           ///< Of the first such byte.
  uint64_t unwritten_bytes = 0;  ///< Of those that the host took; 0 if they held older values.
  int host_site = -1;            ///< Of the copy, if there was one.
};

}  // namespace warpwhy::record
