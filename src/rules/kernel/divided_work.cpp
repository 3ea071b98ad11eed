#include "rules/kernel/divided_work.h"

#include <algorithm>

#include "rules/kernel/loops.h"
#include "rules/kernel/what_if.h"

namespace warpwhy::rules {

using record::CodeNode;
using record::Workload;

double divisible_parts(const Workload& workload) {
  double most_instructions = 0;
  double trips = 1;
  for (uint32_t index = 0; index < workload.nodes.size(); index = workload.nodes[index].end) {
    const CodeNode& loop = workload.nodes[index];
    double instructions = 0;
    for (uint32_t inside = index + 1; inside < loop.end; ++inside) {
      instructions += workload.nodes[inside].executions * workload.nodes[inside].op_count;
    }
    if (instructions <= most_instructions) continue;
    most_instructions = instructions;
    trips = loop.executions / warps_in(workload);
  }
  return std::max(trips, 1.0);
}

std::vector<int> sites_outside_loops(const Workload& workload) {
  const std::vector<Loop> loops = loops_of(workload);
  std::vector<int> sites;
  for (int site = 0; site < std::ssize(workload.sites); ++site) {
    if (loop_with(loops, site) == nullptr) sites.push_back(site);
  }
  return sites;
}

void divide_work(Workload& workload, uint64_t blocks) {
  const double parts = static_cast<double>(blocks) / static_cast<double>(workload.blocks);
  for (const int site : sites_outside_loops(workload)) scale_traffic(workload.sites[site], parts);
  for (uint32_t index = 0; index < workload.nodes.size(); index = workload.nodes[index].end) {
    CodeNode& node = workload.nodes[index];
    if (!node.is_loop()) {
      node.executions *= parts;
      continue;
    }
    for (uint32_t inside = index; inside < node.end; ++inside) {
      workload.longest_warp[inside] /= parts;
      for (std::vector<double>& counts : workload.warp_kinds) counts[inside] /= parts;
    }
  }
  workload.blocks = blocks;
}

}  // namespace warpwhy::rules
