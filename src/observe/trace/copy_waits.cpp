#include "observe/trace/copy_waits.h"

#include <algorithm>
#include <utility>

namespace warpwhy::observe {

void CopyWaits::on_block_start(const sim::Block& block) {
  if (program_.has_bulk_copies) blocks_[&block] = {.warps = std::vector<WarpCopies>(block.warps.size())};
}

void CopyWaits::on_copy(const sim::BulkCopy& copy) {
  const bool is_write = program_.sites[copy.site].kind != sim::AccessKind::kLoad;
  if (!is_write || copy.mbarrier_holder != copy.warp.block) return;
  const uint32_t load = copy.site - 1;
  if (program_.sites[load].space != ptx::StateSpace::kGlobal) return;
  BlockCopies& block = blocks_[copy.warp.block];
  block.warps[copy.warp.index].issued = block.mbarriers[copy.mbarrier].issued = ++block.issued;
  ++sites_[load].copies;
}

/// The blocks of a cluster are taken to number their copies alike.
void CopyWaits::on_arrival(const sim::Warp& warp, const sim::Block& holder, uint32_t mbarrier, uint32_t site) {
  const uint64_t awaited = blocks_[warp.block].warps[warp.index].awaited;
  if (mbarrier == sim::kClusterBarrier || awaited == 0) return;
  Mbarrier& state = blocks_[&holder].mbarriers[mbarrier];
  state.freeing = state.freeing == 0 ? awaited : std::min(state.freeing, awaited);
  state.freeing_site = site;
}

void CopyWaits::on_phase_end(const sim::Block& block, uint32_t mbarrier) {
  Mbarrier& state = blocks_[&block].mbarriers[mbarrier];
  const uint64_t freeing = std::exchange(state.freeing, 0);
  state.freed = std::exchange(state.ended, state.issued) == state.issued ? freeing : 0;
  if (state.freed > 0) ++sites_[state.freeing_site].freed_stages;
}

void CopyWaits::on_passed(const sim::Warp& warp, uint32_t mbarrier, uint32_t site) {
  if (mbarrier == sim::kClusterBarrier) return;
  BlockCopies& block = blocks_[warp.block];
  const Mbarrier& state = block.mbarriers[mbarrier];
  auto& [issued, awaited] = block.warps[warp.index];
  const uint64_t last = std::max(awaited, state.ended);
  sites_[site].copies += last - std::exchange(awaited, last);
  if (state.freed == 0 || issued == 0) return;
  ++sites_[site].waits_for_stages;
  sites_[site].copies_ahead += static_cast<int64_t>(issued - state.freed);
}

void CopyWaits::add(const CopyWaits& other) {
  std::ranges::transform(sites_, other.sites_, sites_.begin(), [](const SiteCounts& a, const SiteCounts& b) {
    return SiteCounts{a.copies + b.copies, a.freed_stages + b.freed_stages, a.waits_for_stages + b.waits_for_stages,
                      a.copies_ahead + b.copies_ahead};
  });
}

record::PipelineRole CopyWaits::role_of(uint32_t site) const {
  if (sites_.empty()) return {};
  const SiteCounts& counts = sites_[site];
  record::PipelineRole role{.frees_stage = counts.freed_stages > 0};
  if (counts.waits_for_stages > 0)
    role.copies_ahead = static_cast<double>(counts.copies_ahead) / static_cast<double>(counts.waits_for_stages);
  return role;
}

}  // namespace warpwhy::observe
