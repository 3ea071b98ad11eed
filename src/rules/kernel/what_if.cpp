#include "rules/kernel/what_if.h"

#include "gpu/gpu.h"
#include "record/source_files.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace warpwhy::rules {

using record::CodeNode;
using record::MachineOp;
using record::Workload;

namespace {

constexpr double kSectorsInALine = 4;

void scale_counts(Workload& workload, size_t node, double factor) {
  workload.nodes[node].executions *= factor;
  workload.longest_warp[node] *= factor;
  for (std::vector<double>& counts : workload.warp_kinds) counts[node] *= factor;
}

/// Gives each site as many more or fewer requests as its ops now run more or less often.
void follow_executions(Workload& workload, const std::vector<double>& before) {
  const std::vector<double> after = executed_by_site(workload);
  for (size_t site = 0; site < before.size(); ++site) {
    if (after[site] != before[site]) scale_requests(workload.sites[site], after[site] / before[site]);
  }
}

}  // namespace

bool is_line(const Workload& workload, uint32_t line, const record::SourceLine& source) {
  return is_same_line(workload.lines[line], source);
}

std::vector<double> executed_by_line(const Workload& workload, const OpTest& wanted) {
  std::vector<double> counts(workload.lines.size());
  for (const CodeNode& node : workload.nodes) {
    for (uint32_t index = node.first_op; index < node.first_op + node.op_count; ++index) {
      if (wanted(workload.ops[index])) counts[workload.ops[index].line] += node.executions;
    }
  }
  return counts;
}

std::vector<double> executed_by_site(const Workload& workload) {
  std::vector<double> counts(workload.sites.size());
  for (const CodeNode& node : workload.nodes) {
    for (const MachineOp& op : ops_of(workload, node)) {
      if (op.site >= 0) counts[op.site] += node.executions;
    }
  }
  return counts;
}

bool is_arithmetic(const MachineOp& op) {
  return (op.unit >= record::Unit::kInteger && op.unit <= record::Unit::kConvert) ||
         op.unit == record::Unit::kConvert64;
}

void drop_ops(Workload& workload, const OpTest& unwanted) {
  repeat_ops(workload, [&](const MachineOp& op, uint32_t /*node*/) { return unwanted(op) ? 0 : 1; });
}

void hoist_ops(Workload& workload, const CodeNode& node, const OpTest& wanted) {
  const std::span ops = std::span(workload.ops).subspan(node.first_op, node.op_count);
  const auto rest = std::stable_partition(ops.begin(), ops.end(), wanted);
  std::for_each(ops.begin(), rest, [](MachineOp& op) { op.waits = 0; });
}

void repeat_ops(Workload& workload, const Copies& copies) {
  std::vector<MachineOp> kept;
  std::map<std::tuple<uint32_t, record::Unit, double>, double> owed;
  for (uint32_t position = 0; position < workload.nodes.size(); ++position) {
    CodeNode& node = workload.nodes[position];
    if (node.is_loop()) continue;
    const size_t first = kept.size();
    uint8_t waits = 0;
    owed.clear();
    for (const MachineOp& op : ops_of(workload, node)) {
      const double wanted = copies(op, position);
      double& credit = owed.try_emplace({op.line, op.unit, wanted}, 0.5).first->second;
      const auto count = static_cast<int>(credit += wanted);
      credit -= count;
      waits |= op.waits;
      for (int copy = 1; copy <= count; ++copy) {
        kept.emplace_back(op).waits = std::exchange(waits, 0);
        if (op.stall > 1)
          kept.back().stall = static_cast<uint8_t>(copy < count ? 1 : std::max(1, op.stall + 1 - count));
      }
    }
    // An op that takes no issue slot carries the remaining dependencies, and keeps an emptied node from becoming a
    // loop.
    if (waits != 0 || kept.size() == first) {
      kept.push_back({.stall = 0, .waits = waits, .line = workload.ops[node.first_op].line});
    }
    node.first_op = static_cast<uint32_t>(first);
    node.op_count = static_cast<uint32_t>(kept.size() - first);
  }
  workload.ops = std::move(kept);
}

void scale_requests(record::SiteTraffic& site, double factor) {
  site.requests *= factor;
  // Lanes that were far apart stay so, whichever request they are in.
  if (site.is_scattered) return;
  const double fewest_passes = std::min(site.passes, site.sectors / kSectorsInALine);
  site.passes = std::max(site.passes * factor, fewest_passes);
  site.ideal_passes = std::min(site.ideal_passes, site.passes);
  site.l2_requests = std::max(site.l2_requests * factor, site.l2_sectors / kSectorsInALine);
}

void scale_traffic(record::SiteTraffic& site, double factor) {
  for (double* total : {&site.requests, &site.passes, &site.ideal_passes, &site.sectors, &site.ideal_sectors,
                        &site.serial_ns, &site.retry_turns})
    *total *= factor;
  if (site.l2_sectors == 0) return;
  const double dram_sectors = std::max(site.dram_read_bytes, site.dram_write_bytes) / gpu::kSectorBytes;
  const double l2_factor = std::max(factor, std::min(1.0, dram_sectors / site.l2_sectors));
  site.l2_sectors *= l2_factor;
  site.l2_requests *= l2_factor;
  site.waits_for_dram = std::min(1.0, site.waits_for_dram / factor);
  site.waits_for_l2 = std::max(site.waits_for_l2, site.waits_for_dram);
}

void scale_nodes(Workload& workload, const std::vector<double>& factors) {
  const std::vector<double> before = executed_by_site(workload);
  for (size_t node = 0; node < workload.nodes.size(); ++node) scale_counts(workload, node, factors[node]);
  follow_executions(workload, before);
}

void coarsen(Workload& workload, double factor, const Copies& copies) {
  const std::vector<double> before = executed_by_site(workload);
  repeat_ops(workload, copies);
  for (CodeNode& node : workload.nodes) node.executions /= factor;
  workload.blocks = static_cast<uint64_t>(std::ceil(static_cast<double>(workload.blocks) / factor));
  follow_executions(workload, before);
}

void unroll(Workload& workload, uint32_t loop, double factor, const Copies& copies) {
  const std::vector<double> before = executed_by_site(workload);
  const uint32_t end = workload.nodes[loop].end;
  repeat_ops(workload,
             [&](const MachineOp& op, uint32_t node) { return node > loop && node < end ? copies(op, node) : 1; });
  for (uint32_t node = loop; node < end; ++node) scale_counts(workload, node, 1 / factor);
  follow_executions(workload, before);
}

void append(Workload& workload, const Workload& second) {
  const auto lines = static_cast<uint32_t>(workload.lines.size()), ops = static_cast<uint32_t>(workload.ops.size()),
             nodes = static_cast<uint32_t>(workload.nodes.size());
  const auto sites = static_cast<int>(workload.sites.size());
  workload.tail_factor = std::lerp(workload.tail_factor, second.tail_factor,
                                   ratio(executed(second), executed(workload) + executed(second)));
  workload.lines.insert(workload.lines.end(), second.lines.begin(), second.lines.end());
  for (const record::SiteTraffic& site : second.sites) workload.sites.emplace_back(site).line += lines;
  for (MachineOp op : second.ops) {
    op.line += lines;
    op.site += op.site >= 0 ? sites : 0;
    workload.ops.push_back(op);
  }
  for (CodeNode node : second.nodes) {
    node.first_op += ops;
    node.end += nodes;
    workload.nodes.push_back(node);
    for (std::vector<double>& counts : workload.warp_kinds) counts.push_back(node.executions / warps_in(second));
  }
  workload.longest_warp.insert(workload.longest_warp.end(), second.longest_warp.begin(), second.longest_warp.end());
  workload.blocks_per_sm = std::min(workload.blocks_per_sm, second.blocks_per_sm);
  workload.blocks_in_shared = std::min(workload.blocks_in_shared, second.blocks_in_shared);
  workload.fp16_operations += second.fp16_operations;
  workload.fp32_operations += second.fp32_operations;
  workload.fp64_operations += second.fp64_operations;
}

double warps_in(const Workload& workload) { return static_cast<double>(workload.blocks) * workload.warps_per_block; }

void regroup(Workload& workload, double warps, uint32_t warps_per_block, uint32_t blocks_per_sm) {
  std::vector<uint32_t> kinds;
  for (const std::vector<uint32_t>& block : workload.sampled_blocks) {
    kinds.insert(kinds.end(), block.begin(), block.end());
  }
  workload.sampled_blocks.assign((kinds.size() + warps_per_block - 1) / warps_per_block, {});
  size_t next = 0;
  for (std::vector<uint32_t>& block : workload.sampled_blocks) {
    while (block.size() < warps_per_block) block.push_back(kinds[next++ % kinds.size()]);
  }
  workload.blocks = static_cast<uint64_t>(std::max(1.0, std::ceil(warps / warps_per_block)));
  workload.warps_per_block = warps_per_block;
  workload.blocks_per_sm = std::max(blocks_per_sm, 1U);
}

}  // namespace warpwhy::rules
