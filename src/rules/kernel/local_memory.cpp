// local-memory: a thread's own variables live in memory instead of registers.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "rules/kernel/candidate.h"
#include "rules/kernel/what_if.h"
#include "source/saved_text.h"
#include "source/syntax.h"

namespace warpwhy::rules {
namespace {

using record::Access;
using record::SiteTraffic;
using record::Space;
using record::Workload;

/// ptxas adds spills after the PTX, so the simulator never ran them.
bool is_spill(const Case& where, const Workload& workload, const SiteTraffic& site) {
  const std::vector<Access>& accesses = where.execution.accesses;
  return std::ranges::none_of(accesses, [&](const Access& access) {
    return access.space == Space::kLocal && access.kind == site.kind && is_line(workload, site.line, access.source);
  });
}

/// The local sites of one cause.
struct LocalTraffic {
  std::vector<int> sites;
  double loads = 0, stores = 0, sectors = 0;
  std::map<uint32_t, double> loaded_sectors;  ///< By line.
};

/// The first array on the line that the kernel declares and that has a subscript other than a number.
Phrase indexed_array(const Case& where, const record::SourceLine& source) {
  const source::Syntax kernel(source::kernel_text(where.profile, where.kernel));
  std::set<std::string_view> declared;
  for (const source::Node& node : kernel.nodes()) {
    if (node.kind == "array_declarator") declared.insert(node.text_of("declarator"));
  }
  const auto line = source::Syntax::of_line(record::text_of(where.profile, source));
  const std::vector<const source::Node*> tokens = line.tokens();
  for (size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (tokens[at + 1]->text == "[" && tokens[at + 2]->kind != "number_literal" &&
        declared.contains(tokens[at]->text)) {
      return Phrase("`{array}`", tokens[at]->text);
    }
  }
  return "an array";
}

Phrase traffic_sentence(const Case& where, const LocalTraffic& traffic, double warps) {
  // ptxas gives no size for a stack that recurses.
  return Phrase(
      "Each thread makes {loads} and {stores} in {}local memory, which is in DRAM and as slow as global memory.",
      as_count(std::llround(traffic.loads / warps), "load"), as_count(std::llround(traffic.stores / warps), "store"),
      where.kernel.stack_bytes > 0 ? Phrase("{local_size} of ", as_size(where.kernel.stack_bytes)) : Phrase(""));
}

Draft array_finding(const Case& where, const record::SourceLine& source) {
  const uint64_t for_a_block = where.kernel.stack_bytes * where.launch.block.count();
  const bool fits_in_shared = for_a_block <= static_cast<uint64_t>(where.profile.gpu.limits.shared_per_block);
  const Phrase in_shared = Phrase(
      " Or, for part of the gain, keep it in shared memory as [element][threadIdx.x], which takes {shared_size} a "
      "block{}.",
      as_size(for_a_block), fits_in_shared ? "" : " and so needs smaller blocks");
  return {.message = Phrase("{} is in local memory, because registers cannot be indexed at run time",
                            indexed_array(where, source)),
          .fix = Phrase("Make every index a constant: give its loops fixed bounds and `#pragma unroll`, or select with "
                        "comparisons.{}",
                        for_a_block > 0 ? in_shared : Phrase(""))};
}

Draft spill_finding(const Case& where) {
  const int registers = where.kernel.registers_per_thread;
  const bool is_capped = registers < where.profile.gpu.limits.registers_per_thread;
  return {
      .message = Phrase("the kernel needs more than its {registers} registers, and spills to local memory", registers),
      .fix = is_capped ? "Allow more registers: loosen __launch_bounds__ or -maxrregcount. The gain assumes that an SM "
                         "still holds as many warps; if not, keep fewer values alive at once."
                       : "Keep fewer values alive at once: give each thread a smaller piece, unroll less, or split the "
                         "kernel in two."};
}

Candidate local_candidate(const Case& where, const Workload& workload, const LocalTraffic& traffic, bool spills) {
  const auto busiest = std::ranges::max_element(traffic.loaded_sectors,
                                                [](const auto& a, const auto& b) { return a.second < b.second; });
  Candidate candidate{.source = workload.lines[busiest->first],
                      .extent = std::min(1.0, traffic.sectors / executed(workload))};
  candidate.what_if = [sites = traffic.sites](Workload& fixed) {
    drop_ops(fixed,
             [&](const record::MachineOp& op) { return std::binary_search(sites.begin(), sites.end(), op.site); });
    for (const int site : sites) fixed.sites[site] = {};
  };
  candidate.describe = [&where, traffic, spills, source = candidate.source, warps = warps_in(workload)] {
    Draft finding = spills ? spill_finding(where) : array_finding(where, source);
    finding.evidence = {traffic_sentence(where, traffic, warps)};
    return finding;
  };
  return candidate;
}

}  // namespace

std::vector<Candidate> find_local_memory(const Case& where) {
  if (!where.execution.workload) return {};
  const Workload& workload = *where.execution.workload;
  std::map<bool, LocalTraffic> by_cause;
  for (int index = 0; index < std::ssize(workload.sites); ++index) {
    const SiteTraffic& site = workload.sites[index];
    if (site.space != Space::kLocal || site.requests == 0) continue;
    LocalTraffic& traffic = by_cause[is_spill(where, workload, site)];
    traffic.sites.push_back(index);
    traffic.sectors += site.sectors;
    const bool is_load = site.kind == record::AccessKind::kLoad;
    (is_load ? traffic.loads : traffic.stores) += site.requests;
    if (is_load) traffic.loaded_sectors[site.line] += site.sectors;
  }
  std::vector<Candidate> candidates;
  for (const auto& [spills, traffic] : by_cause) {
    // Stores alone are the arguments of a printf.
    if (traffic.loads > 0 && traffic.sectors >= kLeastExtent * executed(workload)) {
      candidates.push_back(local_candidate(where, workload, traffic, spills));
    }
  }
  return candidates;
}

}  // namespace warpwhy::rules
