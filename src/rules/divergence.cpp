// divergence: a branch splits warps, and lanes idle while the others run.
#include <algorithm>

#include "rules/rule.h"
#include "support/error.h"
#include "support/wording.h"

namespace warpwhy::rules {
namespace {

using profile::Branch;

/// Of the launch's warp instructions; less is not worth a note.
constexpr double kNotableIdleShare = 0.05, kNotablePredicatedShare = 0.15;
constexpr double kSeldomSplits = 0.25;

/// The warp instructions that would be spared if the same lanes ran in full warps.
uint64_t idle_instructions(const Branch& branch) {
  const uint64_t needed = branch.region_thread_instructions / gpu::kWarpSize;
  return branch.region_warp_instructions - std::min(branch.region_warp_instructions, needed);
}

/// A region's counts include the lanes that idle because of a branch inside it or around it, as a bounds check's do.
/// The profile does not say which encloses which, so a branch that seldom splits is excused the idleness of those that
/// split more often.
uint64_t own_idle_instructions(const Branch& branch, const std::vector<Branch>& all) {
  const uint64_t idle = idle_instructions(branch);
  const double split_share = ratio(branch.divergent, branch.executions);
  if (split_share >= kSeldomSplits) return idle;
  uint64_t own = idle;
  for (const Branch& other : all) {
    if (other.divergent > branch.divergent) own -= std::min(own, idle_instructions(other));
  }
  return std::max(own, static_cast<uint64_t>(split_share * static_cast<double>(idle)));
}

Finding divergence_finding(const Case& where, const Branch& branch) {
  const std::string lanes = short_decimal(ratio(branch.region_thread_instructions, branch.region_warp_instructions));
  const double share = ratio(branch.region_warp_instructions, where.execution.totals.warp_instructions);
  Finding finding{.source = branch.source};
  finding.message =
      fmt::format("{}, leaving {} of 32 lanes at work",
                  branch.is_loop ? "threads leave this loop at different times" : "this branch splits warps", lanes);
  finding.evidence = {
      fmt::format("A warp's lanes went different ways in {} of {}. {}", with_commas(branch.divergent),
                  count_of(branch.executions, "execution"),
                  branch.is_loop ? "A warp stays in a loop until its last lane has finished."
                                 : "A warp runs each side in turn, with the other side's lanes idle."),
      fmt::format("The code up to where the lanes meet again takes {}, {} of the launch's.",
                  count_of(branch.region_warp_instructions, "warp instruction"), percent_text(std::min(share, 1.0)))};
  if (branch.predicated) {
    finding.evidence.emplace_back("It is so short that the GPU switches lanes off instead of branching.");
  }
  finding.fix = branch.is_loop
                    ? "Give the threads of a warp similar numbers of trips: sort or bin the work by its length, or "
                      "let a whole warp share each long item."
                    : "Make the condition the same for each 32 consecutive threads: renumber the threads so that those "
                      "with work are neighbours, or sort the data by the path that it takes.";
  return finding;
}

}  // namespace

void check_divergence(const Run& run, Findings& findings) {
  const auto splits = [](const Branch& branch) { return branch.divergent > 0; };
  for (const Case& where : run.cases) {
    for (const auto& branches : by_line(where.execution.branches, splits)) {
      // The branches of one line, such as a loop's entry and its end, enclose the same code: they are not added up.
      const Branch& worst = **std::max_element(branches.begin(), branches.end(), [](const Branch* a, const Branch* b) {
        return idle_instructions(*a) < idle_instructions(*b);
      });
      const Waste waste{.warp_instructions = own_idle_instructions(worst, where.execution.branches)};
      const double share = ratio(waste.warp_instructions, where.execution.totals.warp_instructions);
      if (share < (worst.predicated ? kNotablePredicatedShare : kNotableIdleShare)) continue;
      // No gain is claimed for a branch that the machine code does not have, so it stays a note.
      findings.add_waste(where, divergence_finding(where, worst), worst.predicated ? Waste{} : waste);
    }
  }
}

}  // namespace warpwhy::rules
