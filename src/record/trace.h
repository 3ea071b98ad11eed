// A launch's trace is everything that the timing model needs to know about it, as plain data. observe/ fills it in
// while the kernel runs, and model/ reads it.
//
// A segment is a run of PTX instructions that a warp's lanes execute together, and a site is an instruction that
// accesses memory. A trace holds counts and addresses rather than costs, so it stays valid when the GPU's speeds or
// fitted constants change. docs/reference/timing.md lists the few ways in which it does depend on the GPU.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "record/workload.h"

namespace warpwhy::record {

/// A machine instruction and the PTX that it was made from.
struct PlacedOp {
  MachineOp op;
  uint32_t instruction = 0;  ///< The index of the PTX instruction.
  uint8_t bytes = 4;         ///< What each lane loads or stores.
  bool is_local_store = false;

  bool is_spill() const { return op.unit == Unit::kMemory && op.site < 0; }
};

/// A basic block of machine code.
struct MachineBlock {
  std::vector<PlacedOp> ops;
  int retried_atomic = -1;  ///< The site of a shared atomic that the block repeats until every lane has succeeded.
  uint32_t address = 0, end_address = 0;  ///< CodeNode explains these.
  int slow_path_of = -1;                  ///< The PTX instruction whose unusual operands lead here.
};

/// The machine code of a segment. ptxas translates a loop several times, unrolled to different degrees.
struct Translation {
  double copies = 1;  ///< One pass through the blocks stands for this many executions of the segment.
  std::vector<MachineBlock> blocks;
  bool is_loop_free = false;  ///< The loops around it were unrolled altogether, so `copies` is only a guess.
};

struct SegmentShape {
  uint32_t first_instruction = 0, instruction_count = 0;
  int loop = -1;                          ///< The innermost loop around the segment.
  std::vector<Translation> translations;  ///< The most unrolled comes first.
};

struct LoopShape {
  uint32_t head = 0, last = 0;    ///< The loop's first and last segments.
  std::vector<uint32_t> entries;  ///< The segments outside the loop that lead to its head.
  bool is_spin_loop = false;      ///< It only polls memory, so its simulated trips say nothing about those on a GPU.
  bool ends_by_polling = false;   ///< It may also do work.
  /// The tests that choose among its translations. They run about as often as the code before the loop.
  std::vector<MachineBlock> guards;
};

struct SiteShape {
  uint32_t instruction = 0;
  AccessKind kind = AccessKind::kLoad;
  bool bypasses_l1 = false;
  bool is_float = false;
  uint32_t bytes = 0;  ///< For each lane.
};

/// The part of a trace that all launches of a kernel share.
struct KernelShape {
  std::string mangled_name;
  std::vector<SourceLine> lines;
  std::vector<uint32_t> line_of;        ///< For each PTX instruction, an index into `lines`.
  std::vector<uint32_t> function_ends;  ///< For each function, the segment after its last. The kernel comes first.
  std::vector<SegmentShape> segments;
  std::vector<LoopShape> loops;
  std::vector<SiteShape> sites;
  bool from_machine_code = false;  ///< If false, the translations were guessed from the PTX.
};

struct LaunchShape {
  uint64_t blocks = 0, grid_blocks = 0;  ///< Fewer blocks run than the grid has if the launch is only sampled.
  uint32_t warps_per_block = 0, blocks_per_sm = 0, sm_count = 0;
  int threads_per_block = 0, shared_bytes_per_block = 0, carveout_percent = -1, stack_bytes = 0;
  uint32_t cluster_blocks = 1;

  double warps() const { return static_cast<double>(blocks) * warps_per_block; }
  uint64_t blocks_on_busiest_sm() const { return (blocks + sm_count - 1) / sm_count; }
  /// The number of blocks that the busiest SM holds at a time.
  uint64_t resident_blocks() const { return std::min<uint64_t>(blocks_on_busiest_sm(), blocks_per_sm); }
  /// The share of the blocks that run at a time.
  double first_wave_share() const {
    return static_cast<double>(resident_blocks()) / static_cast<double>(blocks_on_busiest_sm());
  }
  bool is_one_wave() const { return blocks_on_busiest_sm() <= blocks_per_sm; }
  /// If so, a block's place in the grid says more about when it runs than its warps' instructions do.
  bool has_many_waves() const { return blocks >= uint64_t{3} * blocks_per_sm * sm_count; }
};

/// How often a segment ran in the whole launch. CodeNode explains the last three members.
struct SegmentTrace {
  uint64_t warps = 0, lanes = 0;
  uint64_t splits = 0;
  std::vector<uint32_t> divergent_lines;
  std::vector<double> share_if_converged;
};

/// A site's requests in the whole launch. A generic access counts under the space that it reached most often.
struct SiteTrace {
  Space space = Space::kGlobal;
  uint64_t requests = 0, cost = 0, ideal = 0;  ///< These mean what they do in Access.
  uint64_t atomic_sectors = 0;                 ///< The sectors that its atomics send to L2.
  uint64_t serialised_accesses = 0;            ///< Its atomics or stores at the slice of L2 that gets the most.
  /// The bulk copies from global memory that it made or, if it tests an mbarrier, that warps first waited for there.
  uint64_t bulk_copies = 0;
  PipelineRole pipeline;
  RemoteUse remote;
  double neighbour_share = 0;     ///< For an asynchronous load, the blocks that start where the one before them does.
  double busiest_word_lanes = 0;  ///< The lanes of a retried atomic's mean request at the block's busiest word.
  TexelUse texel;
};

/// A cache line and a bit for each of its four sectors. A trace has millions, so both share one word.
struct TouchedLine {
  uint64_t bits = 0;

  uint64_t line() const { return bits >> 4; }
  uint32_t sectors() const { return bits & 15; }
};

/// One execution of a site by one warp.
struct TracedRequest {
  uint32_t site = 0;
  uint32_t first_line = 0;    ///< An index into WarpTrace::lines.
  uint16_t line_spacing = 0;  ///< The mean distance between its lines in bytes, or the most that fits here.
  uint8_t line_count = 0;
  uint8_t direction_changes = 0;  ///< How often the addresses turn between rising and falling from lane to lane.
  uint8_t bank_passes = 0;        ///< The passes that it needs through the banks of L1.
  uint8_t sector_bytes = 0;       ///< The bytes that it uses of an average sector.
  Space space = Space::kGlobal;
};

struct WarpTrace {
  std::vector<uint32_t> segment_counts;
  std::vector<TracedRequest> requests;  ///< In order: its first ones, and the first of each later part of the code.
  std::vector<TouchedLine> lines;
};

struct BlockTrace {
  uint64_t index = 0;
  uint32_t group = 0;  ///< The blocks of a group are those that one SM would hold together.
  std::vector<WarpTrace> warps;
};

inline constexpr uint32_t kGranuleBytes = 64;
/// A launch's time is cut into this many slices, called epochs.
inline constexpr int kEpochs = 64;

/// What a launch did to an aligned kGranuleBytes of memory.
struct Granule {
  static constexpr uint32_t kNoSite = ~0U, kReaderBits = 64;

  uint64_t index = 0;  ///< The address divided by kGranuleBytes.
  /// A bit for each epoch in which it was touched: by the place of the block in the grid, and by the instructions that
  /// the warp had executed.
  uint64_t block_epochs = 0, instruction_epochs = 0;
  uint64_t read_bytes = 0, written_bytes = 0;   ///< A bit for each byte.
  uint32_t reader = kNoSite, writer = kNoSite;  ///< The site that read it first, and the lowest that wrote it.
  uint64_t readers = 0;  ///< A bit for each site that read it. Where a kernel has many sites, several share one.
  uint32_t first_read_at = ~0U;  ///< In blocks if the launch has many waves, and otherwise in instructions.

  static uint32_t bit_of(uint32_t site) { return site % kReaderBits; }
};

/// What L2 holds of a launch's memory.
struct L2Contents {
  /// For each granule that was ever touched, the bytes that have passed through L2 since.
  std::vector<std::optional<uint64_t>> ages;
  double dirty_bytes = 0;  ///< The bytes in all of L2 that have yet to be written to DRAM.
  bool is_empty = true;

  bool operator==(const L2Contents&) const = default;
};

/// A division, reciprocal or root calls a routine if any lane's result is zero, denormal, infinite or not a number.
/// An atomic on a generic address has code of its own for memory that is not global.
struct SlowPath {
  uint32_t instruction = 0;
  double share = 0;  ///< Of its executions, in a few warps.
};

struct Match {
  uint32_t instruction = 0;
  double values = 1;  ///< The different ones among its lanes, on average in the sampled blocks.
};

struct LaunchTrace {
  LaunchShape shape;
  std::vector<SegmentTrace> segments;
  std::vector<SiteTrace> sites;
  std::vector<BlockTrace> sampled_blocks;
  std::vector<Granule> granules;  ///< A sample of the memory, by rising address.
  double granule_scale = 1;       ///< Each sampled granule stands for this many.
  uint64_t longest_warp_instructions = 0, longest_warp_block = 0;
  L2Contents l2;                ///< L2 as the launch found it.
  bool has_work_queue = false;  ///< Its blocks take their work from an atomic counter, and the first took it all.
  /// The PTX instructions of each block's warps. It is empty for a grid of very many waves.
  std::vector<uint64_t> block_lengths;
  std::vector<SlowPath> slow_paths;  ///< Those that were taken.
  std::vector<Match> matches;
  HostTraffic host;
};

struct Trace {
  std::shared_ptr<const KernelShape> kernel;
  LaunchTrace launch;
};

/// The file is for working on the model. Only a build whose structs are the same as these can read it.
void save_trace(const Trace& trace, const std::filesystem::path& file);
/// Throws Error if the file is missing, is cut short, or holds no trace.
Trace load_trace(const std::filesystem::path& file);

}  // namespace warpwhy::record
