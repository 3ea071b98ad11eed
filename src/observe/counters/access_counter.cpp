#include "observe/counters/access_counter.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpwhy::observe {
namespace {

/// Of atomics, the hardware merges only increments whose old values are not wanted.
SameAddress at_same_address(const sim::AccessSite& site, const SiteMerge& merge, const sim::Pattern& pattern) {
  if (site.kind == sim::AccessKind::kStore) return SameAddress::kShareWord;
  const bool merges = site.kind == sim::AccessKind::kLoad || (site.is_increment && !merge.returns_values) ||
                      (merge.is_aggregated && pattern.span == pattern.bytes);
  return merges ? SameAddress::kPairUp : SameAddress::kTakeTurns;
}

Cost cost_in(sim::Space space, const sim::AccessSite& site, const SiteMerge& merge, const Request& request) {
  switch (space) {
    case sim::Space::kShared: return shared_wavefronts(request, at_same_address(site, merge, request.pattern));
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

void drop_merged_requests(const std::vector<SiteMerge>& merges, const sim::ExecutionCounts& counts,
                          AccessTallies& tallies) {
  for (size_t site = 0; site < tallies.size(); ++site) {
    AccessTally& tally = tallies[site][static_cast<size_t>(sim::Space::kShared)];
    const SiteMerge& merge = merges[site];
    if (!merge.requests || tally.requests == 0) continue;
    const double share = std::min(1.0, *merge.requests * static_cast<double>(counts.segments[merge.home].warps) /
                                           static_cast<double>(counts.segments[merge.segment].warps));
    for (uint64_t* count : {&tally.requests, &tally.lanes, &tally.cost, &tally.ideal}) {
      *count = std::llround(static_cast<double>(*count) * share);
    }
  }
}

[[gnu::flatten]] void AccessCounter::on_request(const sim::Access& access) {
  const auto& [warp, site, space, base, pattern, remote] = access;
  const Request request{pattern, base, pattern.bytes};
  const Cost cost = count(site, space, request, 1);
  AccessTally& tally = tallies_[site][static_cast<size_t>(space)];
  if (!is_better_example(cost.actual - cost.ideal, warp.block->index, tally)) return;
  tally.example_waste = cost.actual - cost.ideal;
  tally.example_block = warp.block->index;
  tally.example_mask = request.pattern.mask;
  tally.example_addresses.resize(sim::kLanes);
  for (int lane = 0; lane < sim::kLanes; ++lane) {
    tally.example_addresses[lane] = request.base + request.pattern.wide_offsets[lane];
  }
}

void AccessCounter::on_repeats(uint32_t site, sim::Space space, uint32_t phase, const sim::Pattern& pattern,
                               uint64_t times) {
  // Any base with that phase will do, so long as no lane's address comes out negative.
  count(site, space, {pattern, phase + (uint64_t{1} << 24), pattern.bytes}, times);
}

Cost AccessCounter::count(uint32_t site, sim::Space space, const Request& request, uint64_t times) {
  const uint32_t bytes = std::max(request.bytes, merges_[site].bytes);
  const Cost cost = cost_in(space, program_.sites[site], merges_[site],
                            {request.pattern, request.base & ~uint64_t{bytes - 1}, bytes});
  AccessTally& tally = tallies_[site][static_cast<size_t>(space)];
  tally.requests += times;
  tally.lanes += times * sim::count_lanes(request.pattern.mask);
  tally.cost += times * cost.actual;
  tally.ideal += times * cost.ideal;
  return cost;
}

void AccessCounter::add_to(AccessTallies& totals) const {
  totals.resize(tallies_.size());
  for (uint32_t site = 0; site < tallies_.size(); ++site) {
    for (size_t space = 0; space < kSpaces; ++space) totals[site][space].add(tallies_[site][space]);
  }
}

}  // namespace warpwhy::observe
