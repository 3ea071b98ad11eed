#include "observe/trace/hot_spots.h"

#include <algorithm>
#include <bit>

#include "observe/counters/access_costs.h"
#include "sim/lanewise.h"

namespace warpwhy::observe {
namespace {

constexpr int kSliceBits = 9;

}  // namespace

HotSpots::HotSpots(const gpu::Timing& timing)
    : interleave_shift_(std::bit_width(static_cast<uint64_t>(timing.l2_interleave_bytes) / 2)) {}

void HotSpots::add(uint32_t site, sim::AccessKind kind, bool is_aggregated, const sim::Pattern& pattern,
                   std::span<const sim::Visit> visits) {
  if (kind == sim::AccessKind::kStore && pattern.span > kSectorBytes) return;
  if (sites_.size() <= site) sites_.resize(site + 1);
  if (kind == sim::AccessKind::kStore) {
    for (const sim::Visit& visit : visits) count(visit.base, sites_[site]);
    return;
  }
  for (const sim::Visit& visit : visits) {
    const bool is_one_turn = is_aggregated && pattern.span == pattern.bytes;
    const sim::Mask lanes = is_one_turn ? 1 : first_in_each_turn({pattern, visit.base, pattern.bytes});
    sim::for_each_lane(lanes, [&](int lane) { count(visit.base + pattern.wide_offsets[lane], sites_[site]); });
    sites_[site].atomic_sectors += std::popcount(lanes);
  }
}

void HotSpots::count(uint64_t address, Site& site) const {
  if (site.accesses.empty()) site.accesses.resize(size_t{1} << kSliceBits);
  site.accesses[(address >> interleave_shift_) * 0x9e37'79b9'7f4a'7c15 >> (64 - kSliceBits)] += 1;
}

void HotSpots::add(const HotSpots& other) {
  sites_.resize(std::max(sites_.size(), other.sites_.size()));
  for (size_t index = 0; index < other.sites_.size(); ++index) {
    const Site& theirs = other.sites_[index];
    Site& ours = sites_[index];
    ours.atomic_sectors += theirs.atomic_sectors;
    ours.accesses.resize(std::max(ours.accesses.size(), theirs.accesses.size()));
    for (size_t at = 0; at < theirs.accesses.size(); ++at) ours.accesses[at] += theirs.accesses[at];
  }
}

uint64_t HotSpots::serialised_accesses(uint32_t site) const {
  if (site >= sites_.size() || sites_[site].accesses.empty()) return 0;
  const std::vector<uint64_t>& slices = sites_[site].accesses;
  return *std::max_element(slices.begin(), slices.end());
}

}  // namespace warpwhy::observe
