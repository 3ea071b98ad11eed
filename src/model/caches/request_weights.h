// A long warp is recorded only at its start, when L1 is cold. So the later half of what was recorded of each site also
// stands for all that was not.
#pragma once

#include <cstdint>
#include <vector>

#include "record/trace.h"

namespace warpwhy::model {

std::vector<uint32_t> segments_of_instructions(const record::KernelShape& kernel);
std::vector<uint32_t> segments_of_sites(const record::KernelShape& kernel);

class RequestWeights {
 public:
  RequestWeights(const record::WarpTrace& warp, const std::vector<uint32_t>& segment_of_site);

  /// Returns the number of requests that the warp's next one at the site stands for.
  double take_next(uint32_t site) { return sites_[site].early_left-- > 0 ? 1 : sites_[site].late_weight; }

 private:
  struct Site {
    double early_left = 0, late_weight = 1;
  };

  std::vector<Site> sites_;
};

}  // namespace warpwhy::model
