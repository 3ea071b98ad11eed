// DRAM is at its fastest on whole lines. What reaches it in smaller pieces, or twice, takes more of its time.
// benchmarks/accuracy/programs/dram_pieces.cu shows it.
#pragma once

#include <vector>

#include "model/caches/l1_model.h"
#include "model/caches/l2_model.h"

namespace warpwhy::model {

/// Raises the sites' `dram_accesses`.
void charge_for_pieces(const std::vector<L1Outcome>& in_l1, const std::vector<L2Outcome>& in_l2,
                       const gpu::Timing& timing, std::vector<record::SiteTraffic>& sites);

}  // namespace warpwhy::model
