// What the timing model says of one launch. Nothing here was measured.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "record/source_line.h"

namespace warpwhy::record {

/// Something that a launch cannot be faster than.
enum class Limit : uint8_t {
  kDram,
  kL2,
  kL1,  ///< Passes through the L1 cache and shared memory, which are one unit.
  kTexture,
  kConstant,
  kAtomics,
  kIssue,  ///< The rate at which schedulers issue instructions.
  kFp32,
  kFp64,
  kFp16,
  kInteger,
  kSpecial,  ///< Special functions and conversions.
  kTensor,
  kBlockStart,  ///< The rate at which blocks start.
  kLatency,     ///< Warps wait for results or for one another, and no unit is kept busy.
  kOverhead,    ///< What even an empty launch takes.
  kBus,         ///< Accesses to memory that stays on the host.
  kMigration,   ///< Page faults on managed memory.
};

struct Bound {
  Limit limit = Limit::kLatency;
  double time_ns = 0;  ///< The launch would take this long if nothing else took any time.

  bool operator==(const Bound&) const = default;
};

/// Why a warp did not issue in a cycle. kIssuing is for the cycles in which it did.
enum class Stall : uint8_t {
  kIssuing,
  kGlobalMemory,  ///< It waits for a global, local or texture access, or an atomic.
  kSharedMemory,  ///< It waits for shared or constant memory, or for a shuffle.
  kMemoryQueue,   ///< The memory pipeline is full.
  kDependency,    ///< It waits for an arithmetic result.
  kPipeBusy,
  kBarrier,
  kBranch,
  kNotSelected,  ///< It is ready, but another warp issued.
};

struct StallShare {
  Stall stall = Stall::kIssuing;
  double share = 0;  ///< Its share of all of the launch's warp cycles.

  bool operator==(const StallShare&) const = default;
};

/// A wait is charged to the line of what is waited for: the load, not the first use of its value.
struct LineTime {
  SourceLine source;
  double share = 0;                ///< Its share of the launch's time.
  std::vector<StallShare> stalls;  ///< The largest comes first.

  bool operator==(const LineTime&) const = default;
};

/// Something about a launch that the model is known to time badly. model/confidence.cpp decides which a launch has.
enum class Doubt : uint8_t {
  kSpinning,
  kAtomicRetries,
  kHeapCalls,
  kPrintf,
  kLostWork,  ///< The model's own answer was faster than the card's peaks allow for the counted work.
  kSampled,
  kGuessedCode,
  kUncalibratedCard,
  kCommonLines,       ///< All blocks store to the same few lines.
  kUniformConstants,  ///< Warps may evict each other's lines of a table that they read at a uniform index.
  kUnseenWarp,        ///< A warp that is far longer than the sampled ones decides the time.
};

/// How sure a predicted time is.
struct Confidence {
  double low_ns = 0, high_ns = 0;  ///< The real time is likely to lie between these.
  std::vector<Doubt> doubts;       ///< They are in the order of the enumerators.

  bool is_unsure() const { return !doubts.empty(); }
  bool operator==(const Confidence&) const = default;
};

struct Prediction {
  double time_ns = 0;  ///< Like a profiler's time, it includes the overhead of an empty launch.
  double cycles = 0;
  double machine_instructions = 0;  ///< Warp instructions, as ptxas made them.
  double ipc = 0;                   ///< Machine instructions per cycle on an SM that has work.
  double achieved_occupancy = 0;
  double l1_hit_rate = 0, l2_hit_rate = 0;
  double l2_bytes = 0, dram_read_bytes = 0, dram_write_bytes = 0;
  std::vector<Bound> bounds;       ///< The tightest comes first, and there is always one.
  std::vector<StallShare> stalls;  ///< The largest comes first.
  std::vector<LineTime> lines;     ///< These are sorted by file and line.
  /// False where the program has no line table for its machine code, so that costs were guessed from the PTX.
  bool from_machine_code = true;
  std::optional<Confidence> confidence;  ///< Older saved runs have none.
  double bus_bytes = 0;                  ///< What it reads and writes of memory that stays on the host.
  double migrated_bytes = 0;             ///< The managed memory that its page faults bring to the card.
  double tensor_peak_gflops = 0;  ///< What all tensor cores reach with its mixture of products; 0 if it has none.
  /// What the warps that multiply do while their tensor core idles, as shares of that. The largest comes first.
  std::vector<StallShare> tensor_stalls;

  bool operator==(const Prediction&) const = default;
};

}  // namespace warpwhy::record
