#include "model/caches/store_collisions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "model/caches/l1_model.h"
#include "model/caches/load_batches.h"
#include "model/caches/overtaking_stores.h"
#include "model/share.h"

namespace warpwhy::model {
namespace {

using record::AccessKind;

/// Where a request stands among those of its warp.
struct Place {
  uint32_t warp, at;
  uint32_t waits;  ///< The batches of loads that the warp has waited for before it.
};

/// A warp's first load of some sectors of a line.
struct Fill {
  Place place;
  uint32_t site, sectors;
  bool has_new_half;
  bool is_stored = false, is_overtaken = false;
};

/// A site's sampled stores, and the lines that they update of which their warp has loaded only a part.
struct Collisions {
  double requests = 0;
  double staggered = 0;  ///< Another warp asks for the rest in its next trip, which is just as the store comes.
  double expected = 0;   ///< At the other lines.
};

/// Warps that share a line ask for it together at first, and it is full before either stores. Each wait for memory and
/// each request puts them further out of step, but less if they have narrow requests, which leave DRAM little to do.
double chance_in_step(Place fill, double width, bool is_paced) {
  constexpr double kAtFirst = 0.02, kAfterAWait = 0.11, kMostWaits = 10, kRequestShare = 0.1, kPacedShare = 0.6;
  const double drift = std::sqrt(std::min(fill.waits + kRequestShare * fill.at, kMostWaits));
  return kAtFirst + kAfterAWait * drift * width * width * (is_paced ? kPacedShare : 1);
}

/// As a share of a line. A store with a line for each lane or so has no neighbour that runs beside it.
double width_of(std::span<const record::TouchedLine> lines) {
  constexpr size_t kMostLines = 8;
  if (lines.size() > kMostLines) return 0;
  double sectors = 0;
  for (const record::TouchedLine line : lines) sectors += std::popcount(line.sectors());
  return std::min(1.0, sectors * gpu::kSectorBytes / gpu::kLineBytes);
}

class CollisionFinder {
 public:
  CollisionFinder(const record::Trace& trace, const gpu::Timing& timing)
      : kernel_(*trace.kernel), batches_(trace, timing), of_site_(kernel_.sites.size()) {}

  void replay(const record::BlockTrace& block) {
    fills_.clear();
    stores_.clear();
    for (uint32_t warp = 0; warp < block.warps.size(); ++warp) follow_warp(block.warps[warp], warp);
    for (const auto& [place, store] : stores_) {
      ++of_site_[store->site].requests;
      const std::span<const record::TouchedLine> lines = lines_of(block.warps[place.warp], *store);
      const double width = width_of(lines);
      for (const record::TouchedLine line : lines) {
        const auto fills = fills_.find(line.line());
        if (fills == fills_.end()) continue;
        meet_fills(fills->second, place, width, of_site_[store->site]);
        overtake_fills(fills->second, place, store->site, line.sectors());
      }
    }
  }

  const Collisions& of_site(size_t site) const { return of_site_[site]; }

 private:
  struct PlacedRequest {
    Place place;
    const record::TracedRequest* request;
  };

  /// Notes the fills of a warp's global loads, and keeps its stores until all warps' fills are known.
  void follow_warp(const record::WarpTrace& trace, uint32_t warp) {
    const std::vector<uint32_t> turns = batches_.turns_of(trace);
    for (uint32_t turn = 0, waits = 0; turn + 1 < turns.size(); ++turn) {
      bool loads = false;
      for (uint32_t at = turns[turn]; at < turns[turn + 1]; ++at) {
        const record::TracedRequest& request = trace.requests[at];
        if (request.space != record::Space::kGlobal) continue;
        const Place place{warp, at, waits};
        const AccessKind kind = kernel_.sites[request.site].kind;
        if (kind == AccessKind::kStore) stores_.push_back({place, &request});
        if (kind != AccessKind::kLoad) continue;
        loads = true;
        for (const record::TouchedLine line : lines_of(trace, request)) add_fill(line, place, request.site);
      }
      waits += static_cast<uint32_t>(loads);
    }
  }

  void add_fill(record::TouchedLine line, Place place, uint32_t site) {
    std::vector<Fill>& fills = fills_[line.line()];
    uint32_t earlier = 0;
    for (auto fill = fills.rbegin(); fill != fills.rend() && fill->place.warp == place.warp; ++fill)
      earlier |= fill->sectors;
    const uint32_t sectors = line.sectors() & ~earlier;
    if (sectors != 0) fills.push_back({place, site, sectors, (halves_of(sectors) & ~halves_of(earlier)) != 0});
  }

  /// Only a warp's first store after a fill of its own can find the line still filling for another warp.
  static void meet_fills(std::vector<Fill>& fills, Place store, double width, Collisions& collisions) {
    constexpr uint32_t kSoonRequests = 8, kWholeLine = 0b1111;
    uint32_t own = 0, asked_soon = 0;
    Place last_own{};
    bool is_first = false;
    bool is_paced = false;  // Warps that have waited for the same line store together.
    for (Fill& fill : fills) {
      const bool is_earlier = fill.place.at < store.at;
      if (fill.place.warp != store.warp) {
        is_paced = is_paced || is_earlier;
        if (fill.place.at > store.at && fill.place.at < store.at + kSoonRequests) asked_soon |= fill.sectors;
      } else if (is_earlier) {
        own |= fill.sectors;
        last_own = fill.place;
        is_first = !std::exchange(fill.is_stored, true) || is_first;
      }
    }
    if (!is_first || own == kWholeLine) return;
    if ((asked_soon & ~own) != 0 && !is_paced) {
      ++collisions.staggered;
    } else {
      collisions.expected += chance_in_step(last_own, width, is_paced);
    }
  }

  /// A thread that updates along a row stores what has hit, while a load of the same batch fetches the next half.
  void overtake_fills(std::vector<Fill>& fills, Place store, uint32_t site, uint32_t sectors) {
    constexpr double kCollisionsForEach = 1.5;
    const auto is_fetching = [&](const Fill& fill) {
      return fill.place.warp == store.warp && fill.has_new_half && store.waits - fill.place.waits <= 1;
    };
    // Halves that are fetched together come together.
    const auto fetches_own = [&](const Fill& fill) {
      return is_fetching(fill) && (halves_of(fill.sectors) & halves_of(sectors)) != 0;
    };
    const auto own = std::ranges::find_if(fills, fetches_own);
    for (Fill& fill : fills) {
      if (!is_fetching(fill) || (own != fills.end() && own->place.waits == fill.place.waits)) continue;
      if (overtaking_.contains({fill.site, site}) && !std::exchange(fill.is_overtaken, true))
        of_site_[site].expected += kCollisionsForEach;
    }
  }

  const record::KernelShape& kernel_;
  LoadBatches batches_;
  SitePairs overtaking_ = find_overtaking_stores(kernel_);
  std::vector<Collisions> of_site_;
  std::unordered_map<uint64_t, std::vector<Fill>> fills_;  ///< By line, for one block.
  std::vector<PlacedRequest> stores_;                      ///< Of that block.
};

}  // namespace

std::vector<double> collision_times_ns(const record::Trace& trace, const gpu::Timing& timing) {
  // A few staggered lines do much harm, as they put the others out of step.
  constexpr double kStaggeredExponent = 0.6;
  std::vector<double> times(trace.launch.sites.size());
  CollisionFinder finder(trace, timing);
  for (const record::BlockTrace& block : trace.launch.sampled_blocks) finder.replay(block);
  for (size_t site = 0; site < times.size(); ++site) {
    const Collisions& found = finder.of_site(site);
    times[site] = timing.store_collision_ns * (share(found.expected, found.requests) +
                                               std::pow(share(found.staggered, found.requests), kStaggeredExponent));
  }
  return times;
}

}  // namespace warpwhy::model
