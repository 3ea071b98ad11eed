#include "model/caches/request_weights.h"

#include <algorithm>
#include <cmath>

namespace warpwhy::model {

std::vector<uint32_t> segments_of_instructions(const record::KernelShape& kernel) {
  std::vector<uint32_t> of_instruction(kernel.line_of.size());
  for (uint32_t index = 0; index < kernel.segments.size(); ++index) {
    const record::SegmentShape& segment = kernel.segments[index];
    std::fill_n(of_instruction.begin() + segment.first_instruction, segment.instruction_count, index);
  }
  return of_instruction;
}

std::vector<uint32_t> segments_of_sites(const record::KernelShape& kernel) {
  const std::vector<uint32_t> of_instruction = segments_of_instructions(kernel);
  std::vector<uint32_t> of_site;
  of_site.reserve(kernel.sites.size());
  for (const record::SiteShape& site : kernel.sites) of_site.push_back(of_instruction[site.instruction]);
  return of_site;
}

RequestWeights::RequestWeights(const record::WarpTrace& warp, const std::vector<uint32_t>& segment_of_site)
    : sites_(segment_of_site.size()) {
  constexpr double kFewestRecorded = 16;
  std::vector<double> recorded(sites_.size());
  for (const record::TracedRequest& request : warp.requests) ++recorded[request.site];
  for (size_t site = 0; site < sites_.size(); ++site) {
    const double all = warp.segment_counts[segment_of_site[site]], early = std::floor(recorded[site] / 2);
    if (recorded[site] >= kFewestRecorded && all > 2 * recorded[site])
      sites_[site] = {early, (all - early) / (recorded[site] - early)};
  }
}

}  // namespace warpwhy::model
