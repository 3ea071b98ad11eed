// How many of a site's requests wait for DRAM. That is more than cause its traffic: all SMs that want a line at about
// the same time wait for its one miss.
#pragma once

#include <vector>

#include "model/caches/l1_model.h"
#include "model/caches/l2_model.h"

namespace warpwhy::model {

/// A request waits if any of its lines does. `miss_chance` is that of a line that has missed L1.
double any_line_misses(const record::SiteTraffic& traffic, double miss_chance);

/// Sets `waits_for_dram` of all sites but those of local memory, once their traffic is known.
void add_dram_waits(const record::LaunchTrace& launch, const std::vector<L1Outcome>& in_l1,
                    const std::vector<L2Outcome>& in_l2, const gpu::Timing& timing,
                    std::vector<record::SiteTraffic>& sites);

}  // namespace warpwhy::model
