// The questions that rules ask of a workload, and the changes from which they make their what-ifs.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "record/workload.h"

namespace warpwhy::rules {

using OpTest = std::function<bool(const record::MachineOp&)>;

/// Whether `line`, an index into the workload's lines, is that of `source`, whatever its column.
bool is_line(const record::Workload& workload, uint32_t line, const record::SourceLine& source);

/// How often the launch's warps ran the ops that `wanted` accepts, for each of the workload's lines.
std::vector<double> executed_by_line(const record::Workload& workload, const OpTest& wanted);

/// The same for each of its sites.
std::vector<double> executed_by_site(const record::Workload& workload);

bool is_arithmetic(const record::MachineOp& op);

/// Removes instructions. The next instruction inherits the dependencies of a removed one.
void drop_ops(record::Workload& workload, const OpTest& unwanted);

/// For an op that the compiler would give other registers, whose banks then keep up with it.
inline void end_bank_waits(record::MachineOp& op) {
  op.reads = {1, 1};
  op.reused = {};
}

/// Moves ops to the start of their node, where they wait for nothing.
void hoist_ops(record::Workload& workload, const record::CodeNode& node, const OpTest& wanted);

/// How many copies of an op its node is to have. Fractions add up over the ops of one line and unit.
using Copies = std::function<double(const record::MachineOp&, uint32_t node)>;

/// The copies stand side by side and do not wait for one another. The sites' traffic is left as it is.
void repeat_ops(record::Workload& workload, const Copies& copies);

/// Each warp does the work of `factor` warps, with `copies` of each op. The same data moves.
void coarsen(record::Workload& workload, double factor, const Copies& copies);

/// Each trip of the loop, which is a node, does the work of `factor` trips. The same data moves.
void unroll(record::Workload& workload, uint32_t loop, double factor, const Copies& copies);

/// Every warp runs each node `factors[node]` times as often. The same data moves, in fuller or emptier requests.
void scale_nodes(record::Workload& workload, const std::vector<double>& factors);

/// The site's data moves in `factor` times the requests.
void scale_requests(record::SiteTraffic& site, double factor);

/// The site moves `factor` times the data, of which the same bytes come from DRAM or go there.
void scale_traffic(record::SiteTraffic& site, double factor);

/// Distributes `warps` warps, each like the present ones, over blocks of another size.
void regroup(record::Workload& workload, double warps, uint32_t warps_per_block, uint32_t blocks_per_sm);

/// Each warp goes on to do the average warp's work of `second`, which has the same grid and block.
void append(record::Workload& workload, const record::Workload& second);

double warps_in(const record::Workload& workload);

}  // namespace warpwhy::rules
