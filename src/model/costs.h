// The GPU's parameters turn instructions and memory traffic into the time that they take on each unit.
#pragma once

#include <vector>

#include "gpu/gpu.h"
#include "record/prediction.h"
#include "record/workload.h"

namespace warpwhy::model {

/// Returns the cycles for which an op holds its scheduler's part of an arithmetic unit, or zero if it uses none.
double pipe_cycles(const record::MachineOp& op, const gpu::Gpu& gpu);
/// Returns what all tensor cores reach with the launch's mixture of types and instructions, or zero if it has none.
double tensor_peak_gflops(const record::Workload& workload, const gpu::Gpu& gpu);
/// Conversions share the unit for special functions. A card with few FP64 units does the 64-bit ones on those.
record::Unit pipe_of(record::Unit unit, const gpu::Timing& timing);
/// Returns the limit that a pipe's work counts towards.
record::Limit limit_of(record::Unit unit);

/// What the machine code says of a site.
struct SiteOps {
  double executions = 0;  ///< This includes those in which a predicate leaves no lanes.
  bool has_result = false;
  bool is_sampling = false;  ///< A texture fetch at coordinates, and not at an index.
};

std::vector<SiteOps> site_ops(const record::Workload& workload);

/// A site's cost in the whole launch. Cycles are summed over the SMs, and nanoseconds are those of shared units.
struct SiteCost {
  double l1_cycles = 0, texture_cycles = 0, constant_cycles = 0;
  double link_cycles = 0, write_link_cycles = 0;  ///< The links are those from L2 to an SM, and back.
  double retry_cycles = 0;                        ///< These are summed over the blocks.
  double l2_ns = 0, atomic_ns = 0, dram_ns = 0;
};

std::vector<SiteCost> site_costs(const record::Workload& workload, const gpu::Gpu& gpu);

/// Sites that take their turns at the same place have the same number.
inline size_t hot_spot_of(const record::Workload& workload, size_t site) {
  const int earlier = workload.sites[site].shares_hot_spot_with;
  return earlier >= 0 ? static_cast<size_t>(earlier) : site;
}

/// Returns the share of the launch's DRAM traffic that is writes.
double written_share(const record::Workload& workload);

/// The first warps of a launch wait for its code and then for its parameters, which no cache holds yet.
double cold_start_cycles(const record::Workload& workload, const gpu::Timing& timing);

/// How the grid's blocks are distributed over the SMs.
struct Distribution {
  double blocks_on_busiest_sm = 0;
  double busy_sms = 0;         ///< This is the launch's work divided by the busiest SM's.
  double resident_blocks = 0;  ///< The busiest SM holds so many at a time.
};

Distribution distribution_of(const record::Workload& workload, const gpu::Gpu& gpu);

}  // namespace warpwhy::model
