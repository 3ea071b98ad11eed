// constant-divergence: constant memory serves one address at a time, and a warp's lanes want different ones.

#include <algorithm>

#include "rules/kernel/candidate.h"
#include "rules/kernel/what_if.h"

namespace warpwhy::rules {
namespace {

using record::Access;

bool takes_constant_turns(const Access& access) {
  constexpr double kDivergentRatio = 1.5;
  return access.space == record::Space::kConstant && ratio(access.cost, access.ideal) >= kDivergentRatio;
}

Draft constant_finding(uint64_t requests, uint64_t turns) {
  return {.message = Phrase("each load from constant memory reads {addresses_per_request} different addresses, which "
                            "are served one at a time",
                            as_ratio(ratio(turns, requests))),
          .evidence = {Phrase("In all, {requests} took {turns}. Constant memory, which also holds a kernel's "
                              "parameters, is fast only when all lanes read the same address.",
                              as_count(requests, "load"), as_count(turns, "turn"))},
          .fix =
              "Keep a table that lanes index differently in global memory (`__device__ const`, or a `const "
              "__restrict__` pointer), or copy it to shared memory at the start of each block."};
}

}  // namespace

std::vector<Candidate> find_constant_divergence(const Case& where) {
  std::vector<Candidate> candidates;
  for (const auto& accesses : by_line(where.execution.accesses, takes_constant_turns)) {
    uint64_t requests = 0;
    uint64_t turns = 0;
    for (const Access* access : accesses) {
      requests += access->requests;
      turns += access->cost;
    }
    const double extent = ratio(turns - requests, turns + where.execution.totals.warp_instructions);
    if (extent < kLeastExtent / 4) continue;
    Candidate& candidate = candidates.emplace_back(Candidate{.source = accesses.front()->source, .extent = extent});
    candidate.what_if = [source = candidate.source](record::Workload& workload) {
      for (record::SiteTraffic& site : workload.sites) {
        if (site.space != record::Space::kConstant || !is_line(workload, site.line, source)) continue;
        // From the L1 cache, where a small table's lanes fall in a line or two.
        site.space = record::Space::kGlobal;
        site.waits_for_l2 = site.waits_for_dram;
        site.passes = std::min(site.passes, 2 * site.ideal_passes);
      }
    };
    candidate.describe = [requests, turns] { return constant_finding(requests, turns); };
  }
  return candidates;
}

}  // namespace warpwhy::rules
