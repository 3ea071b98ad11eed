#include "model/dram_pages.h"

#include <algorithm>
#include <cmath>

#include "model/share.h"

namespace warpwhy::model {
namespace {

using record::AccessKind;
using record::SiteTraffic;

/// A scattered site has a rate of its own.
bool is_regular_load(const SiteTraffic& site) {
  return site.kind == AccessKind::kLoad && site.space == record::Space::kGlobal && !site.is_scattered;
}

/// Stores to rows that are not aligned split a sector between two warps. L2 fills it in from DRAM, unless the launch
/// has read it or it is never written back.
double accesses_for_split_sectors(const SiteTraffic& store, const L2Outcome& outcome) {
  constexpr double kWidestSpread = 1.4, kAccessesForEach = 1.5;
  if (store.sectors > kWidestSpread * store.ideal_sectors) return 0;  // It has gaps, and not just ragged ends.
  const double written_back = std::min(1.0, share(outcome.written_bytes, outcome.written * record::kGranuleBytes));
  return kAccessesForEach * (store.sectors - store.ideal_sectors) * (1 - store.rewritten_share) * written_back;
}

}  // namespace

/// Half a line that is read alone opens a page of DRAM for itself, as a read at a random place does. Its own SM may ask
/// for the other half later, as threads do that walk along rows. Or a distant block does, as in a narrow column.
void charge_for_pieces(const std::vector<L1Outcome>& in_l1, const std::vector<L2Outcome>& in_l2,
                       const gpu::Timing& timing, std::vector<SiteTraffic>& sites) {
  double halves = 0, apart_in_time = 0;
  for (size_t site = 0; site < sites.size(); ++site) {
    if (!is_regular_load(sites[site])) continue;
    halves += in_l1[site].new_halves;
    apart_in_time += 2 * in_l1[site].second_halves;
  }
  const double slowdown = std::max(1.0, timing.dram_read_gb_per_s / timing.dram_scattered_gb_per_s);
  for (size_t site = 0; site < sites.size(); ++site) {
    SiteTraffic& traffic = sites[site];
    if (traffic.kind == AccessKind::kStore) traffic.dram_accesses += accesses_for_split_sectors(traffic, in_l2[site]);
    if (!is_regular_load(traffic)) continue;
    const double apart_in_grid = share(in_l1[site].distant_halves, in_l1[site].new_halves) *
                                 share(in_l2[site].read_alone, in_l2[site].read_first);
    traffic.dram_accesses *= std::lerp(1.0, slowdown, std::min(1.0, share(apart_in_time, halves) + apart_in_grid));
  }
}

}  // namespace warpwhy::model
