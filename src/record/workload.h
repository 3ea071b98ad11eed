// A launch as the timing model needs it: its machine code, how often each part ran, and its memory traffic.
// The model builds it from a trace, and rules ask about changed copies of it. It is not saved with the run.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "record/host_traffic.h"
#include "record/source_line.h"

namespace warpwhy::record {

enum class Space : uint8_t { kGlobal, kShared, kLocal, kConstant, kTexture };
enum class AccessKind : uint8_t { kLoad, kStore, kAtomic };

/// What executes a machine instruction.
enum class Unit : uint8_t {
  kNone,  ///< It only takes its turn to issue.
  kInteger,
  kIntegerMultiply,
  kFp32,
  kFp64,
  kFp16,
  kSpecial,
  kConvert,
  kTensor,
  kShuffle,
  kRegisterRead,  ///< A special register or a kernel parameter, which takes a while to arrive.
  kMemory,
  kAsyncCopy,  ///< It is a load that no register waits for.
  kAsyncCommit,
  kAsyncWait,   ///< It waits until no more than `passes` committed groups are on their way.
  kBarrier,     ///< It has no `passes` if its warp only arrives.
  kFence,       ///< It has no `passes` if it orders only within the block.
  kBranch,      ///< It has no `passes` if it is conditional.
  kConvert64,   ///< A conversion to or from a 64-bit type.
  kTensorWait,  ///< It waits until no more than `passes` groups of wgmma are running.
  kBulkCopy,    ///< It hands a whole tile to the tensor memory accelerator.
};

/// What a tensor core multiplies.
enum class TensorType : uint8_t {
  kHalf,      ///< f16 or bf16, into f32.
  kHalfSums,  ///< f16 into f16.
  kTf32,
  kFp64,
  kSmallFp64,  ///< In the shape m8n8k4.
  kFp8,
  kInt8,
  kInt4,
  kBit,
};

struct TensorWork {
  TensorType type = TensorType::kHalf;
  bool is_async = false;    ///< A wgmma, which runs on while its warp does.
  bool ends_group = false;  ///< It commits those before it and itself.

  bool operator==(const TensorWork&) const = default;
};

/// The source construct that a machine instruction is part of, where anything cares. Widening is from float to
/// double, and narrowing is back.
enum class Origin : uint8_t {
  kOther,
  kIntegerDivision,
  kWidening,
  kNarrowing,
  kRetryableAtomic,  ///< One that locks and retry loops are made of: it swaps, or only reads.
  kHeapCall,         ///< malloc or free, and so new or delete.
  kPrintf,
  kLaneLoop,  ///< The branch that repeats a bulk copy for each lane in turn.
  kClusterBarrier,
  kConstantOperand,  ///< An operand lies at a fixed place in constant memory.
  kUniformConstant,  ///< It loads from constant memory at an index that all lanes share.
  kCall,             ///< It calls a routine, or returns from one.
  kMatch,            ///< It has a pass for each different value.
  kJumpTable,        ///< It branches to an address from a table, as a switch or a virtual call does.
};

inline constexpr double kOperationsInATensorPass = 64;

/// Even registers lie in one bank and odd ones in the other, and each bank gives one operand a cycle.
struct BankReads {
  uint8_t even = 0, odd = 0;

  bool operator==(const BankReads&) const = default;
};

struct MachineOp {
  Unit unit = Unit::kNone;
  Origin origin = Origin::kOther;
  uint16_t passes = 1;  ///< Its passes through its unit. See kOperationsInATensorPass.
  uint8_t stall = 1;    ///< The cycles until the warp's next instruction, or 0 if the two issue together.
  uint8_t signals = 0;  ///< A bit for the scoreboard that is busy until its result has come.
  uint8_t waits = 0;    ///< The scoreboards that must be free before it issues.
  int site = -1;        ///< For kMemory, an index into Workload::sites.
  uint32_t line = 0;    ///< Index into Workload::lines.
  bool yields = false;  ///< The scheduler turns to another warp after it.
  /// Its register operands, and those of them that are in the reuse cache if its warp issued last.
  BankReads reads, reused;
  TensorWork tensor;
  uint8_t barrier_warps = 0;  ///< That a barrier names; 0 for the whole block.

  bool operator==(const MachineOp&) const = default;
};

/// A run of instructions or, if it has none, a loop over the nodes up to `end`.
struct CodeNode {
  uint32_t first_op = 0, op_count = 0;
  uint32_t end = 0;
  double executions = 0;  ///< How often all warps of the launch ran it. For a loop, this counts trips.
  double lanes = 32;      ///< The lanes that were active, on average.
  /// The lines of the divergent branches that it lies behind, as indices into Workload::lines, and for each the
  /// share of its executions that would be left if that branch did not split warps.
  std::vector<uint32_t> divergent_lines;
  std::vector<double> share_if_converged;
  bool is_spin_loop = false;  ///< Its trips depend on when other threads write, so the simulated ones may be wrong.
  /// Where it starts and ends in the machine code, in instructions. A branch is taken unless the next node follows.
  uint32_t address = 0, end_address = 0;
  double split_share = 0;  ///< The ways beyond the first that its last branch sends the lanes, on average.

  bool is_loop() const { return op_count == 0; }
  bool operator==(const CodeNode&) const = default;
};

/// How far a request had to go, as the replay of its addresses in L1 found.
enum class Reach : uint8_t {
  kNewToSm,  ///< No earlier request of its SM has brought that part of memory from DRAM.
  kL2,
  kL1,
};

/// What an mbarrier's site does in a pipeline of bulk copies, which are counted in the order of their issue.
struct PipelineRole {
  bool frees_stage = false;  ///< Its warp arrives to say that it is through with a tile.
  /// If it waits for such arrivals: the copies that its warp has issued, less those that the arriving warps have had.
  std::optional<double> copies_ahead;
  double early_copies = 0;  ///< For a what-if with more stages: the copies that it waits for start so many earlier.

  bool operator==(const PipelineRole&) const = default;
};

/// What a site's mean request takes from or to the shared memory of other blocks.
struct RemoteUse {
  double share = 0;  ///< Of its requests, those that do.
  double lines = 0, sectors = 0;

  bool operator==(const RemoteUse&) const = default;
};

/// What a fetch reads of its texture.
struct TexelUse {
  uint32_t bytes = 0;
  bool is_filtered = false, is_volume = false, is_pitched = false;

  auto operator<=>(const TexelUse&) const = default;
};

/// The requests of one site, which is a memory instruction of the PTX or the spills of one line. All figures are for
/// the whole launch.
struct SiteTraffic {
  bool is_global_load() const { return kind == AccessKind::kLoad && space == Space::kGlobal; }

  uint32_t line = 0;
  Space space = Space::kGlobal;
  AccessKind kind = AccessKind::kLoad;
  double requests = 0;
  double passes = 0, ideal_passes = 0;  ///< Its passes through L1 or the banks of shared memory.
  double sectors = 0, ideal_sectors = 0;
  double l2_sectors = 0, l2_requests = 0;  ///< The sectors that go on to L2, and the lines that they lie in.
  double dram_read_bytes = 0, dram_write_bytes = 0;
  double dram_accesses = 0;                     ///< Each takes the time of a whole access, even for one sector.
  double partial_share = 0;                     ///< The share of a store's sectors that it does not fill.
  bool is_scattered = false;                    ///< Its addresses are far apart and in no order.
  double waits_for_l2 = 0, waits_for_dram = 0;  ///< The shares of its requests that miss L1, and L2.
  // For constant memory, those two are the shares that miss its cache, and that are their SM's first of a line.
  // The first exceeds 1 where a request misses several lines.
  // `l2_requests` then counts the reads that are in another line than their warp's last.
  double serial_ns = 0;  ///< The time of its atomics or stores that must take turns at one place.
  /// The reach of `run_length` successive requests of each of a few warps. It is empty if all were alike.
  std::vector<Reach> reaches;
  uint32_t run_length = 0;
  int shares_hot_spot_with = -1;  ///< An earlier site that takes its turns at the same place.
  double bulk_copies = 0;         ///< See SiteTrace.
  PipelineRole pipeline;
  RemoteUse remote;
  double neighbour_share = 0;     ///< See SiteTrace.
  double rewritten_share = 0;     ///< Of the memory that a store writes, what the launch also reads.
  double awaited_lines = 1;       ///< A request that misses waits for the slowest of this many.
  double retry_turns = 0;         ///< A shared atomic that retries has one success at a time at a block's busiest word.
  bool has_common_lines = false;  ///< All blocks store to the same few lines.
  double data_share = 1;          ///< Of its passes, those that bring data back. The others only look up lines.
  uint32_t sharing_warps = 1;     ///< In a single wave, so many warps of an SM want each line that it misses.
  double collision_ns = 0;        ///< L2 stands still this long for each store, as it finds its line still filling.
  bool trails = false;            ///< It mostly uses a line that an earlier load of its warp has just asked for.
  TexelUse texel;
  /// For a read of constants that has no op of its own: the lines that it is the first of such reads to use.
  double operand_lines = 0;

  bool operator==(const SiteTraffic&) const = default;
};

struct Workload {
  uint64_t blocks = 0;
  uint32_t warps_per_block = 0;
  uint32_t blocks_per_sm = 0;  ///< This many fit on an SM at once.
  std::vector<SourceLine> lines;
  std::vector<MachineOp> ops;
  std::vector<CodeNode> nodes;
  std::vector<SiteTraffic> sites;
  /// For some warps, how often each node ran.
  std::vector<std::vector<double>> warp_kinds;
  /// For a sample of the blocks, each warp's index into `warp_kinds`.
  std::vector<std::vector<uint32_t>> sampled_blocks;
  /// How often each node ran in the warp that ran longest, and how far through the grid its block is, from 0 to 1.
  std::vector<double> longest_warp;
  double longest_warp_position = 0;
  double imbalance = 1;  ///< The blocks of the busiest SM are this many times as long as the mean.
  bool from_machine_code = true;
  bool is_sampled = false;  ///< Only some of its blocks ran.
  /// The launch's Counters, which owe nothing to the model. A what-if that removes such operations must lower them.
  double fp16_operations = 0, fp32_operations = 0, fp64_operations = 0;
  HostTraffic host;
  uint32_t cluster_blocks = 1;
  /// An SM has shared memory for so many blocks. Those beyond `blocks_per_sm` start as warps end.
  uint32_t blocks_in_shared = 0;
  double tail_factor = 1;        ///< A grid of a few waves takes this many times as long as it would with equal blocks.
  double unseen_warp_share = 0;  ///< The part of the longest warp by which it exceeds every sampled one.

  bool operator==(const Workload&) const = default;
};

inline std::span<const MachineOp> ops_of(const Workload& workload, const CodeNode& node) {
  return std::span(workload.ops).subspan(node.first_op, node.op_count);
}

/// How often the launch's warps ran the ops that `wanted` accepts.
template <class Test>
double executed(const Workload& workload, const Test& wanted) {
  double total = 0;
  for (const CodeNode& node : workload.nodes)
    total += node.executions * static_cast<double>(std::ranges::count_if(ops_of(workload, node), wanted));
  return total;
}

inline double executed(const Workload& workload) {
  double total = 0;
  for (const CodeNode& node : workload.nodes) total += node.executions * node.op_count;
  return total;
}

}  // namespace warpwhy::record
