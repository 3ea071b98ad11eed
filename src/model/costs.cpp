#include "model/costs.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "gpu/occupancy.h"
#include "model/share.h"

namespace warpwhy::model {
namespace {

using record::AccessKind;
using record::Limit;
using record::SiteTraffic;
using record::Space;
using record::Unit;

/// Returns the operations that one SM does in a cycle.
double tensor_rate(record::TensorWork work, const gpu::Timing& timing) {
  using enum record::TensorType;
  if (work.is_async && timing.wgmma_flops > 0) {
    const double bits = work.type == kTf32 ? 32 : work.type == kBit ? 1 : work.type >= kFp8 ? 8 : 16;
    return timing.wgmma_flops * 16 / bits;
  }
  constexpr double kMostInSmallShape = 128;  // The A100's rate: only Hopper's larger shapes go beyond it.
  const double half = timing.tensor_flops > 0 ? timing.tensor_flops : 2 * timing.fp32_rate;
  const double fp64 = timing.tensor_fp64_flops > 0 ? timing.tensor_fp64_flops : 2 * timing.fp64_rate;
  switch (work.type) {
    case kHalf: break;
    case kHalfSums: return half * timing.tensor_half_sum_factor;
    case kTf32: return half * timing.tensor_tf32_factor;
    case kFp64: return fp64;
    case kSmallFp64: return std::min(fp64, kMostInSmallShape);
    case kFp8: return half * timing.tensor_fp8_factor;
    case kInt8: return half * timing.tensor_int8_factor;
    case kInt4: return half * timing.tensor_int4_factor;
    case kBit: return half * timing.tensor_bit_factor;
  }
  return half;
}

double rate_of(const record::MachineOp& op, const gpu::Timing& timing) {
  switch (op.unit) {
    case Unit::kInteger: return timing.integer_rate;
    case Unit::kIntegerMultiply: return timing.integer_multiply_rate;
    case Unit::kFp32: return timing.fp32_rate;
    case Unit::kFp64: return timing.fp64_rate;
    case Unit::kFp16: return timing.fp16_rate > 0 ? timing.fp16_rate : timing.fp32_rate / 2;
    case Unit::kSpecial: return timing.special_rate;
    case Unit::kConvert: return timing.convert_rate;
    case Unit::kConvert64: return timing.convert64_rate;
    case Unit::kTensor: return tensor_rate(op.tensor, timing) / record::kOperationsInATensorPass * gpu::kWarpSize;
    default: return 0;
  }
}

/// Turning between reading and writing costs time, and most where a few reads break up a stream of writes.
double dram_gb_per_s(const record::Workload& workload, const gpu::Timing& timing) {
  constexpr double kUsualShare = 0.95;  // Of the rate that `bench` gets from the best of several shapes of copy.
  const double written = written_share(workload);
  if (written <= 0.5) return std::lerp(timing.dram_read_gb_per_s, kUsualShare * timing.dram_copy_gb_per_s, 2 * written);
  constexpr double kWorstShare = 0.895, kFewReads = 0.06;
  const double mixed = std::lerp(kUsualShare, kWorstShare, 2 * written - 1) * timing.dram_copy_gb_per_s;
  return std::lerp(timing.dram_write_gb_per_s, mixed, std::min(1.0, (1 - written) / kFewReads));
}

/// A write at a random place first reads the rest of its sector, so a third of such traffic is writes.
double scattered_gb_per_s(const record::Workload& workload, const gpu::Timing& timing) {
  constexpr double kUpdatingShare = 0.73;
  return timing.dram_scattered_gb_per_s * std::lerp(1.0, kUpdatingShare, std::min(1.0, 3 * written_share(workload)));
}

double remote_cycles(const SiteTraffic& traffic, const gpu::Timing& timing) {
  const record::RemoteUse& use = traffic.remote;
  if (traffic.kind == AccessKind::kAtomic) return use.sectors * timing.remote_atomic_sector_cycles;
  return std::max(use.sectors * timing.remote_sector_cycles, use.lines * timing.remote_line_cycles);
}

/// An asynchronous load costs L1 only the writing of shared memory, which is its next site, and less than a store's.
void count_copies_once(const record::Workload& workload, const gpu::Timing& timing, std::vector<SiteCost>& costs) {
  constexpr double kBulkCopyPassShare = 0.5;
  std::vector<bool> is_done(costs.size());
  for (const record::MachineOp& op : workload.ops) {
    if ((op.unit != Unit::kAsyncCopy && op.unit != Unit::kBulkCopy) || op.site + 1 >= std::ssize(costs)) continue;
    const SiteTraffic& store = workload.sites[op.site + 1];
    if (is_done[op.site] || store.space != Space::kShared || store.kind != AccessKind::kStore) continue;
    is_done[op.site] = true;
    costs[op.site].l1_cycles = std::exchange(costs[op.site + 1].l1_cycles, 0) *
                               (op.unit == Unit::kBulkCopy ? kBulkCopyPassShare : timing.async_copy_pass_share);
  }
}

/// Reads and writes travel in opposite directions, and so hold each other up only in the slices themselves.
void overlap_reads_and_writes(const record::Workload& workload, std::vector<SiteCost>& costs) {
  constexpr double kMostOfReads = 0.25, kMostOfWrites = 0.22;
  double reads = 0, writes = 0;
  for (size_t site = 0; site < costs.size(); ++site)
    (workload.sites[site].kind == AccessKind::kLoad ? reads : writes) += costs[site].l2_ns;
  if (reads == 0 || writes == 0) return;
  const double hidden = std::min(kMostOfReads * reads, kMostOfWrites * writes);
  for (SiteCost& cost : costs) cost.l2_ns *= 1 - hidden / (reads + writes);
}

/// The time of a site's writes to L2, in sectors at its best rate. A line that is written in part sends its mask of
/// bytes too, and costs more again if the launch has read it.
double write_sectors(const SiteTraffic& traffic, const gpu::Timing& timing) {
  const double sectors = traffic.l2_sectors, lines = traffic.l2_requests, partial = traffic.partial_share * lines;
  constexpr double kRewrittenSectors = 0.75;
  const double least = timing.l2_least_write_sectors;
  return std::max(sectors + 4 * (timing.partial_write_cost - 1) * partial, least * (lines + (sectors - lines) / 3)) +
         kRewrittenSectors * traffic.rewritten_share * partial;
}

double unmerged_share(const SiteTraffic& traffic, const gpu::Timing& timing) {
  return 1 - std::min(timing.merged_copy_share, 1.0) * traffic.neighbour_share;
}

double write_ns(const SiteTraffic& traffic, const gpu::Timing& timing) {
  return write_sectors(traffic, timing) * gpu::kSectorBytes / timing.l2_write_gb_per_s;
}

/// Requests and written data share the way to the slices. That limits gathers, and works beside the slices themselves.
void add_way_to_slices(const record::Workload& workload, const gpu::Timing& timing, std::vector<SiteCost>& costs) {
  constexpr double kReadShare = 0.95, kWriteShare = 0.9, kNorm = 8;
  double in_slices = 0, on_the_way = 0;
  for (size_t site = 0; site < costs.size(); ++site) {
    const SiteTraffic& traffic = workload.sites[site];
    in_slices += costs[site].l2_ns;
    if (traffic.kind == AccessKind::kStore) on_the_way += kWriteShare * write_ns(traffic, timing);
    if (traffic.kind == AccessKind::kLoad && traffic.space != Space::kConstant)
      on_the_way += kReadShare * unmerged_share(traffic, timing) * traffic.l2_requests / timing.l2_requests_per_ns;
  }
  const double factor = std::pow(1 + std::pow(share(on_the_way, in_slices), kNorm), 1 / kNorm);
  for (SiteCost& cost : costs) cost.l2_ns *= factor;
}

/// An SM's link to L2 is narrower than the one back, and slower still while other SMs write too. `in_l2_cycles` is
/// what L2 needs for the same writes.
double write_link_cycles(const SiteTraffic& traffic, double in_l2_cycles, const gpu::Timing& timing) {
  const double alone = std::max(traffic.l2_requests * timing.l1_store_line_cycles,
                                traffic.l2_sectors * gpu::kSectorBytes / timing.sm_l2_write_bytes_per_cycle);
  return std::hypot(alone, timing.l2_write_crowding_share * in_l2_cycles);
}

/// A texture unit moves 8 bytes of a texel at a time, and filters fewer. A volume has two slices to filter. The widest
/// texels take longer still there, and in pitched memory.
double texel_passes(record::TexelUse texel, const gpu::Timing& timing) {
  constexpr double kMovedBytes = 8, kWidestVolumePasses = 16;
  if (!texel.is_filtered) return texel.bytes / kMovedBytes;
  if (!texel.is_volume)
    return texel.bytes / timing.texture_filter_bytes * (texel.bytes > kMovedBytes && texel.is_pitched ? 2 : 1);
  return texel.bytes > kMovedBytes ? kWidestVolumePasses : 2;
}

/// Each pass returns two words to a lane.
double texture_passes(const SiteTraffic& traffic, const SiteOps& ops, const gpu::Timing& timing) {
  constexpr double kSectorsInAPass = 8;
  const double passes = std::max(traffic.requests, traffic.ideal_sectors / kSectorsInAPass);
  if (!ops.is_sampling) return passes;
  return timing.texture_sampling_passes * std::max(passes, traffic.requests * texel_passes(traffic.texel, timing));
}

/// These depend on the launch as a whole.
struct LaunchRates {
  double dram_gb_per_s, scattered_gb_per_s;
  double sm_cycles_per_ns;  ///< Of all busy SMs together.
};

SiteCost cost_of(const SiteTraffic& traffic, const SiteOps& ops, const LaunchRates& rates, const gpu::Timing& timing) {
  SiteCost cost;
  if (traffic.space == Space::kConstant) {
    // A read at a fixed address is an operand of another instruction, and does not pass through this queue.
    constexpr double kFurtherMissFactor = 4.5;  // Warps share the wait for a first line, but not for the others.
    const double misses = std::max(traffic.waits_for_l2, 1 + kFurtherMissFactor * (traffic.waits_for_l2 - 1));
    const double cycles = std::max(traffic.passes, ops.executions) * timing.constant_address_cycles +
                          traffic.requests * misses * timing.constant_miss_cycles;
    return {.constant_cycles = ops.has_result ? cycles : 0};
  }
  const double issue_cycles = traffic.requests * gpu::kWarpSize / timing.load_store_rate;
  cost.l1_cycles = std::max(issue_cycles, traffic.passes * gpu::kLineBytes / timing.shared_bytes_per_cycle);
  cost.l1_cycles = std::max(cost.l1_cycles, traffic.requests * remote_cycles(traffic, timing));
  if (traffic.space == Space::kTexture) {
    cost.texture_cycles = texture_passes(traffic, ops, timing) * gpu::kWarpSize / timing.texture_rate;
    if (timing.texture_cache_bytes > 0) cost.l1_cycles = 0;
  }
  cost.retry_cycles = traffic.retry_turns * timing.shared_retry_cycles;
  if (traffic.kind == AccessKind::kLoad) {
    constexpr double kLookUpShare = 0.6;  // Of a request's time on its way, what it takes in its slice.
    cost.link_cycles = traffic.l2_sectors * gpu::kSectorBytes / timing.sm_l2_bytes_per_cycle;
    cost.l2_ns = std::max(traffic.l2_sectors * gpu::kSectorBytes / timing.l2_read_gb_per_s,
                          kLookUpShare * traffic.l2_requests / timing.l2_requests_per_ns);
    cost.l2_ns *= unmerged_share(traffic, timing);
  } else {
    cost.l1_cycles = std::max(cost.l1_cycles, traffic.l2_requests * timing.l1_store_line_cycles);
    cost.l2_ns = write_ns(traffic, timing);
  }
  if (traffic.kind == AccessKind::kAtomic) {
    constexpr double kReturningFactor = 1.6;  // The old value makes the trip back.
    cost.atomic_ns = (ops.has_result ? kReturningFactor : 1) * traffic.l2_sectors / timing.atomics_per_ns;
    cost.l2_ns = traffic.l2_sectors / timing.atomics_per_ns;
  }
  if (traffic.kind != AccessKind::kLoad)
    cost.write_link_cycles = write_link_cycles(traffic, cost.l2_ns * rates.sm_cycles_per_ns, timing);
  // What comes from DRAM or goes there passes through L2 once more, but a stream of stores still fills DRAM.
  constexpr double kFillFactor = 1.3;
  const double write_back_ns =
      std::clamp(1 / timing.dram_write_gb_per_s - 1 / timing.l2_write_gb_per_s, 0.0, 1 / timing.l2_read_gb_per_s);
  cost.l2_ns +=
      kFillFactor * traffic.dram_read_bytes / timing.l2_read_gb_per_s + traffic.dram_write_bytes * write_back_ns;
  cost.atomic_ns = std::max(cost.atomic_ns, traffic.serial_ns);
  // What limits scattered accesses is the opening of DRAM's pages, which those to one line share.
  const double in_a_line =
      std::max(1.0, share(traffic.l2_sectors, traffic.l2_requests) * gpu::kSectorBytes / timing.dram_access_bytes);
  const double rate =
      traffic.is_scattered ? std::min(rates.dram_gb_per_s, in_a_line * rates.scattered_gb_per_s) : rates.dram_gb_per_s;
  cost.dram_ns = traffic.dram_accesses * timing.dram_access_bytes / rate + traffic.requests * traffic.collision_ns;
  return cost;
}

}  // namespace

double pipe_cycles(const record::MachineOp& op, const gpu::Gpu& gpu) {
  const double rate = rate_of(op, gpu.timing);
  const double passes =
      op.unit == Unit::kIntegerMultiply && op.passes > 1 ? gpu.timing.wide_multiply_passes : op.passes;
  return rate > 0 ? passes * gpu::kWarpSize * gpu.schedulers_per_sm / rate : 0;
}

double tensor_peak_gflops(const record::Workload& workload, const gpu::Gpu& gpu) {
  double operations = 0;
  double cycles = 0;
  for (const record::CodeNode& node : workload.nodes) {
    for (uint32_t index = node.first_op; index < node.first_op + node.op_count; ++index) {
      const record::MachineOp& op = workload.ops[index];
      if (op.unit != Unit::kTensor) continue;
      operations += node.executions * op.passes * record::kOperationsInATensorPass;
      cycles += node.executions * pipe_cycles(op, gpu) / gpu.schedulers_per_sm;
    }
  }
  return cycles > 0 ? operations / cycles * gpu.sm_count * gpu.clock_mhz / 1000 : 0;
}

Unit pipe_of(Unit unit, const gpu::Timing& timing) {
  if (unit == Unit::kConvert64 && timing.fp64_rate > 0 && timing.fp64_rate < timing.convert_rate) return Unit::kFp64;
  return unit == Unit::kConvert || unit == Unit::kConvert64 ? Unit::kSpecial : unit;
}

Limit limit_of(Unit unit) {
  switch (unit) {
    case Unit::kInteger:
    case Unit::kIntegerMultiply: return Limit::kInteger;
    case Unit::kFp32: return Limit::kFp32;
    case Unit::kFp64: return Limit::kFp64;
    case Unit::kFp16: return Limit::kFp16;
    case Unit::kSpecial: return Limit::kSpecial;
    case Unit::kTensor: return Limit::kTensor;
    default: return Limit::kIssue;
  }
}

std::vector<SiteOps> site_ops(const record::Workload& workload) {
  std::vector<SiteOps> ops(workload.sites.size());
  for (const record::CodeNode& node : workload.nodes) {
    for (const record::MachineOp& op : ops_of(workload, node)) {
      if (op.site < 0) continue;
      SiteOps& own = ops[op.site];
      own = {own.executions + node.executions, own.has_result || op.signals != 0, op.passes > 1};
    }
  }
  return ops;
}

std::vector<SiteCost> site_costs(const record::Workload& workload, const gpu::Gpu& gpu) {
  const LaunchRates rates{dram_gb_per_s(workload, gpu.timing), scattered_gb_per_s(workload, gpu.timing),
                          gpu.clock_mhz / 1000 * distribution_of(workload, gpu).busy_sms};
  std::vector<SiteCost> costs;
  costs.reserve(workload.sites.size());
  const std::vector<SiteOps> ops = site_ops(workload);
  for (const SiteTraffic& traffic : workload.sites)
    costs.push_back(cost_of(traffic, ops[costs.size()], rates, gpu.timing));
  count_copies_once(workload, gpu.timing, costs);
  overlap_reads_and_writes(workload, costs);
  add_way_to_slices(workload, gpu.timing, costs);
  return costs;
}

double cold_start_cycles(const record::Workload& workload, const gpu::Timing& timing) {
  return (workload.sites.empty() ? 1 : 2) * timing.dram_latency +
         timing.instruction_fetch_cycles * static_cast<double>(workload.ops.size());
}

double written_share(const record::Workload& workload) {
  double read = 0;
  double written = 0;
  for (const SiteTraffic& traffic : workload.sites) {
    read += traffic.dram_read_bytes;
    written += traffic.dram_write_bytes;
  }
  return written / std::max(read + written, 1.0);
}

Distribution distribution_of(const record::Workload& workload, const gpu::Gpu& gpu) {
  const int sms = gpu::sms_for_clusters(gpu, static_cast<int>(workload.cluster_blocks));
  const double on_busiest = std::ceil(static_cast<double>(workload.blocks) / sms);
  return {on_busiest, static_cast<double>(workload.blocks) / on_busiest / workload.imbalance,
          std::min<double>(workload.blocks_per_sm, on_busiest)};
}

}  // namespace warpwhy::model
