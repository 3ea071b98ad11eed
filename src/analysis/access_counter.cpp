#include "analysis/access_counter.h"

#include <bit>
#include <tuple>

namespace warpwhy::analysis {
namespace {

Cost cost_in(sim::Space space, const sim::AccessSite& site, const Request& request) {
  switch (space) {
    // The hardware merges a warp's increments of one address, and no other atomics.
    case sim::Space::kShared:
      return shared_wavefronts(request, site.kind != sim::AccessKind::kAtomic || site.is_increment);
    case sim::Space::kLocal: return local_sectors(request);
    case sim::Space::kConstant: return constant_addresses(request);
    default: return global_sectors(request);
  }
}

bool is_better_example(int waste, uint64_t block, const AccessTally& tally) {
  return waste > tally.example_waste || (waste == tally.example_waste && block < tally.example_block);
}

}  // namespace

void AccessTally::add(const AccessTally& other) {
  requests += other.requests;
  lanes += other.lanes;
  cost += other.cost;
  ideal += other.ideal;
  if (!is_better_example(other.example_waste, other.example_block, *this)) return;
  example_waste = other.example_waste;
  example_block = other.example_block;
  example_mask = other.example_mask;
  example_addresses = other.example_addresses;
}

AccessCounter::AccessCounter(const sim::Program& program)
    : program_(program), memos_(program.sites.size()), tallies_(program.sites.size()) {}

void AccessCounter::count_new(const sim::Warp& warp, uint32_t site, sim::Space space, uint64_t base,
                              const sim::Pattern& pattern) {
  const sim::AccessSite& info = program_.sites[site];
  const Cost cost = cost_in(space, info, {pattern, base, pattern.bytes});
  Memo& memo = memos_[site];
  if (memo.serial != pattern.serial || memo.space != space || pattern.serial == 0) {
    settle(site);
    const bool has_sectors = space == sim::Space::kGlobal || space == sim::Space::kTexture;
    memo.serial = pattern.serial;
    memo.known_phases = 0;
    memo.phase_mask = has_sectors ? kSectorBytes - 1 : 3;
    memo.lanes = static_cast<uint8_t>(std::popcount(pattern.mask));
    memo.ideal = cost.ideal;
    memo.space = space;
  }
  const uint32_t phase = base & memo.phase_mask;
  if (pattern.serial != 0) memo.known_phases |= 1U << phase;
  memo.costs[phase] = cost.actual;
  ++memo.requests;
  memo.cost += cost.actual;

  AccessTally& tally = tallies_[site][static_cast<size_t>(space)];
  if (!is_better_example(cost.actual - cost.ideal, warp.block->index, tally)) return;
  tally.example_waste = cost.actual - cost.ideal;
  tally.example_block = warp.block->index;
  tally.example_mask = pattern.mask;
  tally.example_addresses.resize(sim::kLanes);
  for (int lane = 0; lane < sim::kLanes; ++lane) tally.example_addresses[lane] = base + pattern.wide_offsets[lane];
}

void AccessCounter::settle(uint32_t site) {
  Memo& memo = memos_[site];
  AccessTally& tally = tallies_[site][static_cast<size_t>(memo.space)];
  tally.requests += memo.requests;
  tally.lanes += memo.requests * memo.lanes;
  tally.ideal += memo.requests * memo.ideal;
  tally.cost += memo.cost;
  memo.requests = memo.cost = 0;
}

void AccessCounter::add_to(AccessTallies& totals) {
  totals.resize(tallies_.size());
  for (uint32_t site = 0; site < tallies_.size(); ++site) {
    settle(site);
    for (size_t space = 0; space < kSpaces; ++space) totals[site][space].add(tallies_[site][space]);
  }
}

}  // namespace warpwhy::analysis
