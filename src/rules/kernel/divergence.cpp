// divergence: a branch splits warps, and lanes idle while the others run.
#include <algorithm>

#include "rules/kernel/candidate.h"
#include "rules/kernel/what_if.h"

namespace warpwhy::rules {
namespace {

using record::Branch;

/// For each node, the share of its executions that would be left if the branch did not split warps.
std::vector<double> shares_if_converged(const record::Workload& workload, const Branch& branch) {
  std::vector<double> shares;
  shares.reserve(workload.nodes.size());
  for (const record::CodeNode& node : workload.nodes) {
    double& share = shares.emplace_back(1);
    for (size_t at = 0; at < node.divergent_lines.size(); ++at) {
      if (is_line(workload, node.divergent_lines[at], branch.source)) share = node.share_if_converged[at];
    }
  }
  return shares;
}

void converge(record::Workload& workload, const Branch& branch) {
  scale_nodes(workload, shares_if_converged(workload, branch));
  for (record::CodeNode& node : workload.nodes) {
    if (node.split_share > 0 && is_line(workload, ops_of(workload, node).back().line, branch.source))
      node.split_share = 0;
  }
}

Draft divergence_finding(const Case& where, const Branch& branch) {
  const Fact lanes = as_ratio(ratio(branch.region_thread_instructions, branch.region_warp_instructions));
  const double share = ratio(branch.region_warp_instructions, where.execution.totals.warp_instructions);
  Draft finding;
  finding.message =
      Phrase("{}, leaving {active_lanes} of 32 lanes at work",
             branch.is_loop ? "threads leave this loop at different times" : "this branch splits warps", lanes);
  finding.evidence = {
      Phrase("A warp's lanes went different ways in {divergent} of {executions}. {}", as_count(branch.divergent),
             as_count(branch.executions, "execution"),
             branch.is_loop ? "A warp stays in a loop until its last lane has finished."
                            : "A warp runs each side in turn, with the other side's lanes idle."),
      Phrase("The code up to where the lanes meet again takes {instructions}, which is {instruction_share} of all that "
             "the launch executes.",
             as_count(branch.region_warp_instructions, "warp instruction"), as_share(std::min(share, 1.0)))};
  finding.fix = branch.is_loop ? "Give the threads of a warp similar numbers of iterations: sort or bin the work by "
                                 "its length, or let a whole warp share each long item."
                               : "Make the condition the same for each 32 consecutive threads: renumber the threads so "
                                 "that those with work are neighbours, or sort the data by the path that it takes.";
  return finding;
}

}  // namespace

std::vector<Candidate> find_divergence(const Case& where) {
  if (!where.execution.workload) return {};
  const record::Workload& workload = *where.execution.workload;
  std::vector<Candidate> candidates;
  for (const Branch& branch : where.execution.branches) {
    if (branch.predicated) continue;
    const std::vector<double> shares = shares_if_converged(workload, branch);
    double idle = 0;
    for (size_t node = 0; node < shares.size(); ++node) {
      idle += (1 - shares[node]) * workload.nodes[node].executions * workload.nodes[node].op_count;
    }
    const double extent = idle > 0 ? idle / executed(workload) : 0;
    if (extent < kLeastExtent) continue;
    candidates.push_back({.source = branch.source,
                          .extent = extent,
                          .what_if = [&branch](record::Workload& fixed) { converge(fixed, branch); },
                          .describe = [&where, &branch] { return divergence_finding(where, branch); }});
  }
  return candidates;
}

}  // namespace warpwhy::rules
