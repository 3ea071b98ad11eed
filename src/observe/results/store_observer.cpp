#include "observe/results/store_observer.h"

#include <bit>
#include <cstdlib>
#include <utility>

namespace warpwhy::observe {
namespace {

/// A stride soon settles, and is mostly a power of two, so this seldom divides.
uint64_t stride_with(uint64_t stride, uint64_t distance) {
  const bool divides = (stride & (stride - 1)) == 0 ? (distance & (stride - 1)) == 0 : distance % stride == 0;
  return divides ? stride : std::gcd(stride, distance);
}

void extend(StridedRange& places, uint64_t first, uint64_t last, uint64_t accesses) {
  places.stride = stride_with(places.stride, std::max(first, places.first) - std::min(first, places.first));
  places.first = std::min(places.first, first);
  places.last = std::max(places.last, last);
  places.accesses += accesses;
}

uint64_t stride_with_lanes(uint64_t stride, const sim::Pattern& pattern) {
  if (std::has_single_bit(stride) && stride <= UINT32_MAX && (pattern.low_bits & (stride - 1)) == 0) return stride;
  for (const int64_t offset : pattern.wide_offsets) stride = stride_with(stride, std::abs(offset));
  return stride;
}

}  // namespace

StoreObserver::Seen* StoreObserver::seen_at(Site& site, uint64_t address, uint32_t width) {
  if (site.latest != nullptr && site.latest->region.holds(address, width)) return site.latest;
  const sim::Region region = memory_.find(address);
  if (!region.holds(address, width)) return nullptr;
  const Seen first{region, {.first = address, .last = address, .width = width}};
  return site.latest = &site.by_region.try_emplace(region.address, first).first->second;
}

/// The usual batch lies in the allocation of the last, and keeps its stride.
[[gnu::always_inline]] inline bool StoreObserver::add_at_once(const Site& site, const sim::Pattern& pattern,
                                                              std::span<const sim::Visit> visits) {
  if (site.latest == nullptr) return false;
  StridedRange& places = site.latest->places;
  uint64_t lowest = UINT64_MAX, highest = 0, differences = pattern.low_bits;
  for (const sim::Visit& visit : visits) {
    const uint64_t first = visit.base + pattern.lowest;
    lowest = std::min(lowest, first);
    highest = std::max(highest, first);
    differences |= first - places.first;
  }
  const bool keeps_stride =
      places.stride - 1 < UINT32_MAX && ((places.stride | differences) & (places.stride - 1)) == 0;
  const sim::Region& region = site.latest->region;
  if (!keeps_stride || !region.holds(lowest, pattern.span) || !region.holds(highest, pattern.span)) return false;
  places.first = std::min(places.first, lowest);
  places.last = std::max(places.last, highest + pattern.span - pattern.bytes);
  places.accesses += visits.size() * sim::count_lanes(pattern.mask);
  return true;
}

void StoreObserver::on_visits(uint32_t site, const sim::Pattern& pattern, std::span<const sim::Visit> visits) {
  if (!types_.is_named[site] || add_at_once(sites_[site], pattern, visits)) return;
  const int lanes = sim::count_lanes(pattern.mask);
  const Seen* knows_pattern = nullptr;
  for (const sim::Visit& visit : visits) {
    const uint64_t first = visit.base + pattern.lowest;
    Seen* seen = seen_at(sites_[site], first, pattern.bytes);
    if (seen != nullptr && seen->region.holds(first, pattern.span)) {
      if (std::exchange(knows_pattern, seen) != seen)
        seen->places.stride = stride_with_lanes(seen->places.stride, pattern);
      extend(seen->places, first, first + pattern.span - pattern.bytes, lanes);
      continue;
    }
    for (sim::Mask left = pattern.mask; left != 0; left &= left - 1) {
      const uint64_t address = visit.base + pattern.wide_offsets[std::countr_zero(left)];
      if (Seen* own = seen_at(sites_[site], address, pattern.bytes)) extend(own->places, address, address, 1);
    }
  }
}

void StoreObserver::add(const StoreObserver& other) {
  for (size_t site = 0; site < sites_.size(); ++site) {
    for (const auto& [address, seen] : other.sites_[site].by_region) {
      const auto [entry, is_new] = sites_[site].by_region.try_emplace(address, seen);
      if (!is_new) entry->second.places.add(seen.places);
    }
  }
}

std::vector<StridedRange> StoreObserver::places_of(const SiteElement& element) const {
  std::vector<StridedRange> ranges;
  for (const auto& entry : sites_[element.site].by_region) {
    StridedRange& places = ranges.emplace_back(entry.second.places);
    places.first += element.offset;
    places.last += element.offset;
    if (element.width != 0) places.width = element.width;
  }
  return ranges;
}

std::vector<Store> StoreObserver::stores() const {
  std::vector<Store> stores;
  for (const StoredElement& stored : types_.stores) {
    const std::vector<StridedRange> targets = places_of(stored.element);
    if (targets.empty()) continue;
    std::vector<StridedRange> sources;
    for (const SiteElement& load : stored.copied_from) {
      const std::vector<StridedRange> places = places_of(load);
      sources.insert(sources.end(), places.begin(), places.end());
    }
    // A batch of many small arrays would otherwise cost the square of their number.
    constexpr size_t kMostPairs = 1 << 16;
    if (sources.size() * targets.size() > kMostPairs) sources.clear();
    for (const StridedRange& places : targets) stores.push_back({places, stored.type, sources});
  }
  return stores;
}

}  // namespace warpwhy::observe
