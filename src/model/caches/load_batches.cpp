#include "model/caches/load_batches.h"

#include <algorithm>

namespace warpwhy::model {

LoadBatches::LoadBatches(const record::Trace& trace, const gpu::Timing& timing)
    : most_stores_(std::max(1, timing.l1_requests_per_turn)), sizes_(trace.launch.sites.size()) {
  const record::KernelShape& kernel = *trace.kernel;
  for (size_t site = 0; site < sizes_.size(); ++site) {
    const record::Space space = trace.launch.sites[site].space;
    const bool is_near = space == record::Space::kShared || space == record::Space::kConstant;
    if (!is_near && kernel.sites[site].kind == record::AccessKind::kLoad) sizes_[site] = 1;
  }
  for (const record::SegmentShape& segment : kernel.segments) {
    if (segment.translations.empty()) continue;
    for (const record::MachineBlock& block : segment.translations.front().blocks) measure(block);
  }
}

void LoadBatches::measure(const record::MachineBlock& block) {
  std::vector<int> batch;
  uint32_t scoreboards = 0;
  const auto close = [&] {
    for (const int site : batch) sizes_[site] = std::max(sizes_[site], static_cast<uint32_t>(batch.size()));
    batch.clear();
    scoreboards = 0;
  };
  for (const record::PlacedOp& placed : block.ops) {
    if ((placed.op.waits & scoreboards) != 0) close();
    if (placed.op.site < 0 || sizes_[placed.op.site] == 0) continue;
    batch.push_back(placed.op.site);
    scoreboards |= placed.op.signals;
  }
  close();
}

/// The requests are in the order of the PTX, so a batch may have stores between its loads.
std::vector<uint32_t> LoadBatches::turns_of(const record::WarpTrace& warp) const {
  const size_t count = warp.requests.size();
  const auto size_at = [&](uint32_t at) { return at < count ? sizes_[warp.requests[at].site] : 0; };
  std::vector<uint32_t> starts{0};
  for (uint32_t at = 0; at < count; starts.push_back(at)) {
    while (at < count && at < starts.back() + most_stores_ && size_at(at) == 0) ++at;
    for (uint32_t left = size_at(at); left > 0 && at < count; ++at) left -= std::min(1U, size_at(at));
  }
  return starts;
}

}  // namespace warpwhy::model
