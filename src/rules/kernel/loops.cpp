#include "rules/kernel/loops.h"

#include <algorithm>

#include "rules/kernel/what_if.h"

namespace warpwhy::rules {

std::vector<Loop> loops_of(const record::Workload& workload) {
  std::vector<Loop> loops;
  std::vector<size_t> open;
  for (uint32_t position = 0; position < workload.nodes.size(); ++position) {
    const record::CodeNode& node = workload.nodes[position];
    while (!open.empty() && loops[open.back()].end <= position) open.pop_back();
    if (node.is_loop()) {
      if (!open.empty()) loops[open.back()].is_innermost = false;
      const double entries = open.empty() ? warps_in(workload) : workload.nodes[loops[open.back()].node].executions;
      loops.push_back({.node = position, .end = node.end, .entries = entries, .is_outermost = open.empty()});
      open.push_back(loops.size() - 1);
    }
    if (open.empty() || node.is_loop() || node.executions == 0) continue;
    Loop& loop = loops[open.back()];
    loop.trips = std::max(loop.trips, node.executions / loop.entries);
    for (const record::MachineOp& op : ops_of(workload, node)) {
      if (op.site >= 0) loop.sites.insert(op.site);
      for (const size_t around : open) {
        loops[around].instructions += node.executions;
        loops[around].has_barrier |= op.unit == record::Unit::kBarrier;
      }
    }
  }
  return loops;
}

const Loop* loop_with(const std::vector<Loop>& loops, int site) {
  const auto found = std::ranges::find_if(loops, [site](const Loop& loop) { return loop.sites.contains(site); });
  return found != loops.end() ? &*found : nullptr;
}

}  // namespace warpwhy::rules
