#include "model/dram_waits.h"

#include <algorithm>
#include <cmath>

#include "model/share.h"

namespace warpwhy::model {
namespace {

using record::SiteTraffic;
using record::Space;

double miss_chance_of_launch(const record::LaunchTrace& launch, const std::vector<L2Outcome>& in_l2) {
  double touches = 0, missed = 0;
  for (const L2Outcome& outcome : in_l2) {
    touches += outcome.touches;
    missed += outcome.missed_touches;
  }
  return touches > 0 ? missed / touches : static_cast<double>(launch.l2.is_empty);
}

double gathers_waiting(const SiteTraffic& traffic, const std::vector<double>& miss_chances) {
  double sum = 0;
  for (const double chance : miss_chances) sum += any_line_misses(traffic, chance);
  return sum / static_cast<double>(miss_chances.size());
}

}  // namespace

double any_line_misses(const SiteTraffic& traffic, double miss_chance) {
  return traffic.waits_for_l2 * (1 - std::pow(1 - std::min(miss_chance, 1.0), traffic.awaited_lines));
}

void add_dram_waits(const record::LaunchTrace& launch, const std::vector<L1Outcome>& in_l1,
                    const std::vector<L2Outcome>& in_l2, const gpu::Timing& timing, std::vector<SiteTraffic>& sites) {
  constexpr double kInStepShare = 0.85;
  const double usual_miss_chance = miss_chance_of_launch(launch, in_l2);
  for (size_t site = 0; site < sites.size(); ++site) {
    SiteTraffic& traffic = sites[site];
    if (traffic.sectors == 0 || traffic.space == Space::kLocal) continue;
    const L2Outcome& known = in_l2[site];
    const L1Outcome& sampled = in_l1[site];
    double miss_chance = known.touches > 0 ? known.missed_touches / known.touches : usual_miss_chance;
    if (known.touches == 0 && sampled.requests == 0) miss_chance *= timing.unsampled_miss_share;
    // An array that the sample of L2 has missed is small, and so in L2 after the first wave.
    if (known.touches == 0 && sampled.requests > 0) miss_chance *= launch.shape.first_wave_share();
    const double dram_share = share(traffic.dram_read_bytes, traffic.l2_sectors * gpu::kSectorBytes);
    const double waiting = known.miss_chances.empty()
                               ? any_line_misses(traffic, std::max(kInStepShare * miss_chance, dram_share))
                               : gathers_waiting(traffic, known.miss_chances);
    // What an SM fetches again, or beside what it has fetched, comes from DRAM only if L2 has had time to lose it.
    const double new_share = sampled.waiting_requests > 0 ? sampled.new_requests / sampled.waiting_requests : 1;
    traffic.waits_for_dram = std::max(waiting * std::max(new_share, std::min(1.0, 2 * dram_share - 1)),
                                      any_line_misses(traffic, dram_share));
  }
}

}  // namespace warpwhy::model
