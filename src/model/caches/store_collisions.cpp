#include "model/caches/store_collisions.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "model/caches/l1_model.h"
#include "model/share.h"

namespace warpwhy::model {
namespace {

using record::AccessKind;

/// A request by its warp and its place among that warp's requests.
struct Turn {
  uint32_t warp, at;
};

/// A warp's first load of some sectors of a line.
struct Fill {
  Turn turn;
  uint32_t sectors;
  bool is_stored = false;
};

/// A site's sampled stores, and the lines that they update of which their warp has loaded only a part.
struct Collisions {
  double requests = 0;
  double staggered = 0;  ///< Another warp asks for the rest in its next trip, which is just as the store comes.
  double in_step = 0;    ///< Any others ask for it at the same point of the code.
};

class CollisionFinder {
 public:
  explicit CollisionFinder(const record::KernelShape& kernel) : kernel_(kernel), of_site_(kernel.sites.size()) {}

  void replay(const record::BlockTrace& block) {
    fills_.clear();
    for_each_request(block, AccessKind::kLoad, [&](Turn turn, const record::TracedRequest& load) {
      for (const record::TouchedLine line : lines_of(block.warps[turn.warp], load)) add_fill(line, turn);
    });
    for_each_request(block, AccessKind::kStore, [&](Turn turn, const record::TracedRequest& store) {
      ++of_site_[store.site].requests;
      for (const record::TouchedLine line : lines_of(block.warps[turn.warp], store)) {
        if (const auto fills = fills_.find(line.line()); fills != fills_.end())
          meet_fills(fills->second, turn, of_site_[store.site]);
      }
    });
  }

  const Collisions& of_site(size_t site) const { return of_site_[site]; }

 private:
  template <class Visit>
  void for_each_request(const record::BlockTrace& block, AccessKind kind, const Visit& visit) const {
    for (uint32_t warp = 0; warp < block.warps.size(); ++warp) {
      const std::vector<record::TracedRequest>& requests = block.warps[warp].requests;
      for (uint32_t at = 0; at < requests.size(); ++at) {
        if (requests[at].space == record::Space::kGlobal && kernel_.sites[requests[at].site].kind == kind)
          visit(Turn{warp, at}, requests[at]);
      }
    }
  }

  void add_fill(record::TouchedLine line, Turn turn) {
    std::vector<Fill>& fills = fills_[line.line()];
    uint32_t sectors = line.sectors();
    for (auto fill = fills.rbegin(); fill != fills.rend() && fill->turn.warp == turn.warp; ++fill)
      sectors &= ~fill->sectors;
    if (sectors != 0) fills.push_back({turn, sectors});
  }

  /// Only a warp's first store after a fill of its own can find the line still filling.
  static void meet_fills(std::vector<Fill>& fills, Turn store, Collisions& collisions) {
    constexpr uint32_t kSoonRequests = 8, kWholeLine = 0b1111;
    uint32_t own = 0, asked_soon = 0;
    bool is_first = false;
    bool is_paced = false;  // Warps that have waited for the same line store together.
    for (Fill& fill : fills) {
      const bool is_earlier = fill.turn.at < store.at;
      if (fill.turn.warp != store.warp) {
        is_paced = is_paced || is_earlier;
        if (fill.turn.at > store.at && fill.turn.at < store.at + kSoonRequests) asked_soon |= fill.sectors;
      } else if (is_earlier) {
        own |= fill.sectors;
        is_first = !std::exchange(fill.is_stored, true) || is_first;
      }
    }
    if (is_first && own != kWholeLine)
      ++((asked_soon & ~own) != 0 && !is_paced ? collisions.staggered : collisions.in_step);
  }

  const record::KernelShape& kernel_;
  std::vector<Collisions> of_site_;
  std::unordered_map<uint64_t, std::vector<Fill>> fills_;  ///< By line, for one block.
};

}  // namespace

std::vector<double> collision_times_ns(const record::Trace& trace, const gpu::Timing& timing) {
  // Warps in step drift apart from trip to trip. A few staggered lines do much harm, as they put the others out of
  // step.
  constexpr double kInStepShare = 0.02, kMostTrips = 32, kStaggeredExponent = 0.45;
  const record::LaunchTrace& launch = trace.launch;
  std::vector<double> times(launch.sites.size());
  CollisionFinder finder(*trace.kernel);
  for (const record::BlockTrace& block : launch.sampled_blocks) finder.replay(block);
  for (size_t site = 0; site < times.size(); ++site) {
    const Collisions& found = finder.of_site(site);
    const double trips =
        std::clamp(static_cast<double>(launch.sites[site].requests) / launch.shape.warps(), 1.0, kMostTrips);
    times[site] = timing.store_collision_ns * (kInStepShare * std::sqrt(trips) * share(found.in_step, found.requests) +
                                               std::pow(share(found.staggered, found.requests), kStaggeredExponent));
  }
  return times;
}

}  // namespace warpwhy::model
