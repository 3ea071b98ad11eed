// atomic-contention: many threads update the same few addresses, and take turns.

#include <algorithm>
#include <set>

#include "rules/kernel/access_pattern.h"
#include "rules/kernel/data_view.h"

namespace warpwhy::rules {
namespace {

using record::Access;
using record::AccessKind;
using record::SiteTraffic;
using record::Space;
using record::Workload;

/// Random addresses take three or four passes through the banks, which is not contention.
constexpr double kRandomPasses = 3.5, kContendedPasses = 5;
/// Serialised atomics that take less than this share of the launch's time overlap with its other work.
constexpr double kLeastSerialShare = 0.1;
/// Where each block has combined its updates already, little is left to change unless they are the limit.
constexpr double kLeastCombinedShare = 0.5;

bool may_contend(const Access& access) {
  return access.kind == AccessKind::kAtomic || (access.kind == AccessKind::kStore && access.space == Space::kGlobal);
}

bool is_site_of(const Workload& workload, const SiteTraffic& site, const Access& access) {
  return site.space == access.space && site.kind == access.kind && is_line(workload, site.line, access.source);
}

size_t distinct_addresses(const Access& access) {
  const std::vector<uint64_t> addresses = active_addresses(access);
  return std::set(addresses.begin(), addresses.end()).size();
}

bool is_combined_by_block(const Case& where, const Access& access) {
  return access.space == Space::kGlobal &&
         (access.lanes <= where.launch.grid.count() || where.execution.totals.shared_atomic_requests > 0);
}

bool updates_counters(const Case& where, const Access& access) {
  return access.kind == AccessKind::kAtomic && !is_combined_by_block(where, access) && distinct_addresses(access) > 1;
}

/// The bytes of the counters, if they fit in shared memory and each block updates them several times over.
std::optional<double> bytes_worth_a_copy(const Case& where, const Access& access) {
  constexpr double kMostBytes = 48 << 10, kLeastUpdates = 2;
  const std::optional<DataView> view = DataView::of(where);
  if (!view) return std::nullopt;
  for (const Site& site : view->sites) {
    if (site.use.array < 0 || !is_site_of(view->workload, site.traffic, access)) continue;
    const double bytes = where.execution.data.arrays[site.use.array].written_bytes;
    if (bytes <= kMostBytes &&
        view->writes_of(site.use.array) >= kLeastUpdates * static_cast<double>(view->workload.blocks))
      return bytes;
  }
  return std::nullopt;
}

void scale_sectors(SiteTraffic& site, double factor) {
  for (double* total : {&site.passes, &site.sectors, &site.l2_sectors, &site.l2_requests}) *total *= factor;
}

void end_global_turns(Workload& workload, const Case& where, const Access& access) {
  const auto is_own = [&](const SiteTraffic& site) { return is_site_of(workload, site, access); };
  double sectors = 0;
  for (const SiteTraffic& site : workload.sites) sectors += is_own(site) ? site.l2_sectors : 0;
  const std::optional<double> copy_bytes = bytes_worth_a_copy(where, access);
  for (SiteTraffic& site : workload.sites) {
    if (!is_own(site)) continue;
    if (!updates_counters(where, access)) {
      site.serial_ns = 0;
      // Lanes that update one address send a single update for the warp.
      if (distinct_addresses(access) == 1) site.l2_sectors = std::min(site.l2_sectors, site.requests);
    } else if (copy_bytes) {
      // Only the blocks' sums reach L2, side by side, and those still take turns.
      const double share =
          std::min(1.0, static_cast<double>(workload.blocks) * *copy_bytes / gpu::kSectorBytes / sectors);
      scale_sectors(site, share);
      site.serial_ns *= share;
      site.passes = kRandomPasses * site.requests;
    } else {
      // In copies of their own, lanes no longer share sectors.
      scale_sectors(site, std::max(1.0, static_cast<double>(access.lanes) / sectors));
      site.serial_ns = 0;
    }
  }
}

/// Where the GPU has no such atomic, the code retries in a loop, and those tries go too.
void end_shared_turns(Workload& workload, const Access& access) {
  std::vector<double> factors(workload.nodes.size(), 1);
  for (size_t position = 0; position < factors.size(); ++position) {
    const record::CodeNode& node = workload.nodes[position];
    for (uint32_t index = node.first_op; index < node.first_op + node.op_count; ++index) {
      if (workload.ops[index].site < 0) continue;
      const SiteTraffic& site = workload.sites[workload.ops[index].site];
      if (is_site_of(workload, site, access)) factors[position] = std::min(1.0, site.ideal_passes / site.requests);
    }
  }
  scale_nodes(workload, factors);
  for (SiteTraffic& site : workload.sites) {
    if (!is_site_of(workload, site, access)) continue;
    site.passes = site.ideal_passes;
    site.retry_turns = 0;
  }
}

/// Fewer blocks make fewer updates, but fewer threads than the GPU holds would leave it waiting for their loads.
Phrase fewer_blocks_fix(const Case& where) {
  const gpu::Gpu& gpu = where.profile.gpu;
  const uint64_t room = uint64_t{where.execution.workload.value().blocks_per_sm} * gpu.sm_count;
  Phrase fix = "Each block already combines its own updates. ";
  if (where.launch.grid.count() >= 2 * room) {
    fix += Phrase("Launch about {advised_blocks} that each loop over more elements, or keep", as_count(room, "block"));
  } else if (2 * static_cast<int>(where.launch.block.count()) <= gpu.limits.threads_per_block) {
    fix += Phrase("Launch the same threads in blocks of {advised_threads}, so that fewer blocks make them, or keep",
                  gpu.limits.threads_per_block);
  } else {
    fix += "Keep";
  }
  fix += " several global copies, chosen by the block's number, and add them up afterwards.";
  return fix;
}

Phrase contention_fix(const Case& where, const Access& access) {
  if (access.kind == AccessKind::kStore) {
    return "Store once for each block: combine the threads' flags with __syncthreads_or, or read the value first and "
           "store only if it differs.";
  }
  if (is_combined_by_block(where, access)) return fewer_blocks_fix(where);
  if (access.space == Space::kGlobal && access.lanes == access.requests) {
    return "Only one lane of each warp takes part already. Combine a block's warps in shared memory too, and let one "
           "thread make the atomic.";
  }
  if (distinct_addresses(access) == 1) {
    return "Combine the values first, in each thread's loop and then over the warp (__shfl_down_sync) and the block, "
           "and let one thread make the atomic.";
  }
  if (access.space == Space::kShared) {
    return "Keep several copies of the counters, chosen by the lane's number, and add them up at the end. Or combine "
           "the lanes that share an address first (__match_any_sync).";
  }
  return "Let each block count in its own copy in shared memory, over many elements, and add that to the global one at "
         "its end. If the counters do not fit there, keep several global copies.";
}

Draft contention_finding(const Case& where, const Access& access, double serial_ns) {
  const std::string_view noun = kind_noun(access.kind);
  Draft finding{.fix = contention_fix(where, access)};
  if (access.space == Space::kShared) {
    finding.message = Phrase("lanes update the same shared addresses, so each atomic takes {passes_per_request} turns",
                             as_ratio(ratio(access.cost, access.requests)));
    finding.evidence = {Phrase("In all, {requests} took {passes} through the banks instead of {ideal_passes}.",
                               as_count(access.requests, noun), as_count(access.cost, "pass"), as_count(access.ideal))};
    return finding;
  }
  finding.message = Phrase("{updates} take turns at {}", as_count(access.lanes, noun),
                           distinct_addresses(access) == 1 ? "one address" : "a few addresses");
  finding.evidence = {
      Phrase("The L2 cache applies updates of one address, and of the words next to it, one at a time. Those at the "
             "busiest address take {serial_time} (predicted).",
             as_time(serial_ns))};
  if (updates_counters(where, access) && !bytes_worth_a_copy(where, access)) {
    finding.add_evidence(
        "The gain is for several global copies. Shared memory gains more, but only with fewer blocks that each loop "
        "over many elements.");
  }
  return finding;
}

}  // namespace

std::vector<Candidate> find_atomic_contention(const Case& where) {
  if (!where.execution.workload || !where.execution.prediction) return {};
  const Workload& workload = *where.execution.workload;
  std::vector<Candidate> candidates;
  for (const Access& access : where.execution.accesses) {
    if (!may_contend(access)) continue;
    Candidate candidate{.source = access.source};
    double serial_ns = 0;
    if (access.space == Space::kShared) {
      candidate.extent = ratio(access.cost - access.ideal, where.execution.totals.shared_wavefronts);
      if (ratio(access.cost, access.ideal) < kContendedPasses || candidate.extent < kLeastExtent) continue;
      candidate.what_if = [&access](Workload& fixed) { end_shared_turns(fixed, access); };
    } else {
      for (const SiteTraffic& site : workload.sites) {
        if (is_site_of(workload, site, access)) serial_ns = std::max(serial_ns, site.serial_ns);
      }
      candidate.extent = serial_ns / where.execution.prediction->time_ns;
      if (candidate.extent < (is_combined_by_block(where, access) ? kLeastCombinedShare : kLeastSerialShare)) continue;
      candidate.what_if = [&where, &access](Workload& fixed) { end_global_turns(fixed, where, access); };
    }
    candidate.describe = [&where, &access, serial_ns] { return contention_finding(where, access, serial_ns); };
    candidates.push_back(std::move(candidate));
  }
  return candidates;
}

}  // namespace warpwhy::rules
