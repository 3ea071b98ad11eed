#include "model/dram_pages.h"

#include <algorithm>
#include <cmath>

#include "model/share.h"

namespace warpwhy::model {
namespace {

using record::AccessKind;
using record::SiteTraffic;

/// A scattered site has a rate of its own.
bool is_regular_load(const SiteTraffic& site) { return site.is_global_load() && !site.is_scattered; }

bool is_strided(const SiteTraffic& site) { return site.sectors >= 2 * site.ideal_sectors; }

/// Stores to rows that are not aligned split a sector between two warps. L2 fills it in from DRAM, unless the launch
/// has read it or it is never written back.
double accesses_for_split_sectors(const SiteTraffic& store) {
  constexpr double kWidestSpread = 1.4, kAccessesForEach = 1.5;
  if (store.sectors > kWidestSpread * store.ideal_sectors) return 0;  // It has gaps, and not just ragged ends.
  const double split_share = share(store.sectors - store.ideal_sectors, store.ideal_sectors);
  return kAccessesForEach * split_share * (1 - store.rewritten_share) * store.dram_write_bytes / gpu::kSectorBytes;
}

/// Of what the loads of a group fetch from DRAM, the share whose SM asks for the rest of the line in another turn. The
/// two halves may belong to different sites of an unrolled loop.
double share_apart_in_time(const std::vector<L1Outcome>& in_l1, const std::vector<SiteTraffic>& sites,
                           bool of_strided) {
  double halves = 0, apart = 0;
  for (size_t site = 0; site < sites.size(); ++site) {
    const SiteTraffic& load = sites[site];
    if (!is_regular_load(load) || is_strided(load) != of_strided) continue;
    const double from_dram = std::min(1.0, share(load.dram_read_bytes, load.l2_sectors * gpu::kSectorBytes));
    halves += from_dram * in_l1[site].new_halves;
    apart += from_dram * 2 * in_l1[site].second_halves;
  }
  return share(apart, halves);
}

}  // namespace

/// Half a line that is read alone opens a page of DRAM for itself, as a read at a random place does. Its own SM may ask
/// for the other half later, as threads do that walk along rows. Or a distant block does, as in a narrow column.
void charge_for_pieces(const std::vector<L1Outcome>& in_l1, const std::vector<L2Outcome>& in_l2,
                       const gpu::Timing& timing, std::vector<SiteTraffic>& sites) {
  const double of_strided = share_apart_in_time(in_l1, sites, true),
               of_others = share_apart_in_time(in_l1, sites, false);
  const double slowdown = std::max(1.0, timing.dram_read_gb_per_s / timing.dram_scattered_gb_per_s);
  for (size_t site = 0; site < sites.size(); ++site) {
    SiteTraffic& traffic = sites[site];
    if (traffic.kind == AccessKind::kStore && traffic.space == record::Space::kGlobal)
      traffic.dram_accesses += accesses_for_split_sectors(traffic);
    if (!is_regular_load(traffic)) continue;
    const double apart_in_grid =
        share(in_l1[site].lone_lines, in_l1[site].missed_lines) * share(in_l2[site].read_alone, in_l2[site].read_first);
    traffic.dram_accesses *=
        std::lerp(1.0, slowdown, std::min(1.0, (is_strided(traffic) ? of_strided : of_others) + apart_in_grid));
  }
}

}  // namespace warpwhy::model
