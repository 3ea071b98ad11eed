// uncoalesced-access: a warp's request to global memory touches far more sectors than its data fills.
#include <algorithm>

#include "rules/kernel/access_pattern.h"
#include "rules/kernel/data_view.h"

namespace warpwhy::rules {
namespace {

using record::Access;
using record::SiteTraffic;
using record::Workload;

constexpr uint64_t kSectorBytes = 32;
/// Above what a consecutive access loses by starting in the middle of a sector.
constexpr double kUncoalescedRatio = 1.5;
/// Excess sectors that make up this share of the launch's get a note even if they cost no time.
constexpr double kAlwaysNotedSectorShare = 0.4;

/// The standard is a consecutive access, although lanes that share addresses can need even fewer sectors.
uint64_t fair_sectors(const Access& access) {
  return std::max(access.ideal, access.lanes * access.bytes_per_lane / kSectorBytes);
}

uint64_t excess_sectors(const Access& access) { return access.cost - fair_sectors(access); }

bool is_uncoalesced(const Access& access) {
  return access.space == record::Space::kGlobal && access.kind != record::AccessKind::kAtomic && !access.is_fragment &&
         ratio(access.cost, fair_sectors(access)) >= kUncoalescedRatio &&
         infer_pattern(access).kind != AccessPattern::Kind::kConsecutive;
}

Phrase strided_fix(const Case& where, const Access& access, uint64_t stride) {
  constexpr uint64_t kLargestRecord = 64;
  if (stride <= kLargestRecord) {
    return Phrase(
        "Make neighbouring threads use neighbouring elements. If this is a field of {struct_bytes}-byte structs, keep "
        "each field in an array of its own; if each thread takes several elements, let it step by the number of "
        "threads.",
        stride);
  }
  if (where.launch.block.y > 1) {
    return Phrase(
        "Let threadIdx.x run along a row, not down a column: swap the roles of x and y in the index. If another access "
        "needs the present order, as in a transpose, pass a tile through shared memory and {access} it by rows.",
        kind_noun(access.kind));
  }
  return "Make neighbouring threads use neighbouring elements. If each thread walks a row or chunk of its own, step by "
         "the number of threads instead, give the row to a whole warp, or store the array transposed.";
}

Phrase coalescing_fix(const Case& where, const Access& access, const AccessPattern& pattern) {
  switch (pattern.kind) {
    case AccessPattern::Kind::kStrided: return strided_fix(where, access, pattern.stride);
    case AccessPattern::Kind::kSparseLanes:
      return "Pack the elements that are in use next to one another, in a list or an array of their own, and launch "
             "threads for those alone.";
    case AccessPattern::Kind::kRuns:
      if (where.launch.block.y > 1 && where.launch.block.x < gpu::kWarpSize) {
        return Phrase("Make the block 32 threads wide, not {block_width}, so that a warp stays within one row.",
                      where.launch.block.x);
      }
      return "Lay the data out so that each run fills whole 32-byte sectors, and starts at a multiple of 32 bytes.";
    default:
      return "Sort or renumber the data so that neighbouring threads use nearby addresses. If the order cannot change, "
             "keep what a thread needs together, so that it uses more of each sector.";
  }
}

bool takes_neighbours(const Case& where, const Access& access) {
  const std::optional<DataView> view = DataView::of(where);
  return view && std::ranges::any_of(view->sites_side_by_side(), [&](int site) {
           return view->workload.sites[site].kind == access.kind &&
                  is_line(view->workload, view->workload.sites[site].line, access.source);
         });
}

Draft uncoalesced_finding(const Case& where, const std::vector<const Access*>& accesses) {
  const Access& worst = **std::ranges::max_element(
      accesses, [](const Access* a, const Access* b) { return excess_sectors(*a) < excess_sectors(*b); });
  const AccessPattern pattern = infer_pattern(worst);
  Draft finding;
  finding.message = Phrase(
      "each global {access} touches {sectors_per_request} sectors where {ideal_sectors_per_request} would do",
      kind_noun(worst.kind), as_ratio(ratio(worst.cost, worst.requests)), as_ratio(ratio(worst.ideal, worst.requests)));
  if (pattern.kind != AccessPattern::Kind::kUnknown) finding.evidence = {describe_pattern(pattern, worst)};
  for (const Access* access : accesses) {
    finding.add_evidence({"In all, {requests} touched {sectors} sectors of 32 bytes instead of {ideal_sectors}.",
                          as_count(access->requests, kind_noun(access->kind)), as_count(access->cost),
                          as_count(access->ideal)});
  }
  finding.fix = coalescing_fix(where, worst, pattern);
  if (takes_neighbours(where, worst))
    finding.fix +=
        " Or, for most of the gain, let each thread move its neighbouring elements 16 bytes at a time, as a float4 "
        "does.";
  return finding;
}

bool wastes_sectors(const SiteTraffic& site, record::AccessKind kind) {
  return site.space == record::Space::kGlobal && site.kind == kind && site.sectors > 0 &&
         site.sectors >= kUncoalescedRatio * site.ideal_sectors;
}

/// The share of the line's `traffic`, in sectors, that is of use. An access that causes no traffic uses what another
/// brought, as the later fields of a struct do, so what it uses must still move.
template <class Traffic>
double useful_share(const Workload& workload, const Access& access, Traffic traffic) {
  constexpr double kNextToNone = 0.25;
  double moved = 0;
  double used = 0;
  for (const SiteTraffic& site : workload.sites) {
    if (!wastes_sectors(site, access.kind)) continue;
    const bool is_fixed = is_line(workload, site.line, access.source);
    if (is_fixed) moved += traffic(site);
    if (is_fixed || traffic(site) < kNextToNone * site.ideal_sectors) used += site.ideal_sectors;
  }
  return used < moved ? used / moved : 1;
}

void coalesce(Workload& workload, const Access& access, const gpu::Timing& timing) {
  constexpr double kSectorsInALine = 4;
  const double l2_left = useful_share(workload, access, [](const SiteTraffic& site) { return site.l2_sectors; });
  const double dram_left = useful_share(workload, access, [&](const SiteTraffic& site) {
    return site.dram_accesses * timing.dram_access_bytes / kSectorBytes;
  });
  const double bytes_left = useful_share(workload, access, [](const SiteTraffic& site) {
    return (site.dram_read_bytes + site.dram_write_bytes) / kSectorBytes;
  });
  for (SiteTraffic& site : workload.sites) {
    if (!wastes_sectors(site, access.kind) || !is_line(workload, site.line, access.source)) continue;
    site.passes = site.ideal_passes;
    site.l2_sectors *= l2_left;
    if (access.kind == record::AccessKind::kStore) site.l2_sectors = std::min(site.l2_sectors, site.ideal_sectors);
    site.l2_requests = std::min(site.l2_requests, site.l2_sectors / kSectorsInALine);
    site.dram_read_bytes *= bytes_left;
    site.dram_write_bytes *= bytes_left;
    site.dram_accesses *= dram_left;
    site.sectors = site.ideal_sectors;
    site.partial_share = site.collision_ns = 0;
    site.data_share = 1;
    site.is_scattered = site.trails = false;
  }
}

}  // namespace

std::vector<Candidate> find_uncoalesced_access(const Case& where) {
  const record::Counters& totals = where.execution.totals;
  std::vector<Candidate> candidates;
  for (const auto& accesses : by_line(where.execution.accesses, is_uncoalesced)) {
    uint64_t excess = 0;
    for (const Access* access : accesses) excess += excess_sectors(*access);
    const double extent = ratio(excess, totals.global_load_sectors + totals.global_store_sectors);
    if (extent < kLeastExtent) continue;
    Candidate& candidate = candidates.emplace_back(Candidate{
        .source = accesses.front()->source, .extent = extent, .is_always_noted = extent >= kAlwaysNotedSectorShare});
    candidate.what_if = [&where, accesses](Workload& workload) {
      for (const Access* access : accesses) coalesce(workload, *access, where.profile.gpu.timing);
    };
    candidate.describe = [&where, accesses] { return uncoalesced_finding(where, accesses); };
  }
  return candidates;
}

}  // namespace warpwhy::rules
