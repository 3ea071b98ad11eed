#include "model/caches/neighbour_merging.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

#include "model/caches/l1_model.h"

namespace warpwhy::model {
namespace {

/// How closely two neighbouring warps come to a store together.
enum class Pace : uint8_t { kOwnLoads, kNoLoads, kSameLoads };
/// For each pace, the lines of a store at which half of them merge, as a multiple of `store_merge_lines`.
constexpr std::array kHalfMergeAt{1.45, 2.4, 3.4};

bool share_a_sector(std::span<const record::TouchedLine> first, std::span<const record::TouchedLine> second) {
  return std::ranges::any_of(first, [&](record::TouchedLine one) {
    return std::ranges::any_of(second, [one](record::TouchedLine other) {
      return one.line() == other.line() && (one.sectors() & other.sectors()) != 0;
    });
  });
}

class NeighbourMerger {
 public:
  NeighbourMerger(const record::KernelShape& kernel, const gpu::Timing& timing)
      : kernel_(kernel), timing_(timing), sums_(kernel.sites.size()) {}

  void replay(const record::BlockTrace& block) {
    std::vector<Pace> paces(block.warps.size(), Pace::kNoLoads);
    for (size_t at = 0; at < block.warps.front().requests.size(); ++at) {
      for (size_t warp = 1; warp < block.warps.size(); ++warp) follow(block, warp, at, paces[warp]);
      const record::TracedRequest& first = block.warps.front().requests[at];
      if (is_global(first, record::AccessKind::kStore)) add_to_totals(block.warps.front(), first);
    }
  }

  void apply(std::vector<StoreMerging>& shares) const {
    for (size_t site = 0; site < sums_.size(); ++site) {
      const Sums& sums = sums_[site];
      if (sums.sectors == 0) continue;
      shares[site].sent *= 1 - sums.spared_sectors / sums.sectors;
      shares[site].sent_lines *= 1 - sums.spared_lines / sums.lines;
      shares[site].merged = std::max(shares[site].merged, std::min(1.0, 2 * sums.spared_sectors / sums.sectors));
    }
  }

 private:
  struct Sums {
    double sectors = 0, lines = 0, spared_sectors = 0, spared_lines = 0;
  };

  bool is_global(const record::TracedRequest& request, record::AccessKind kind) const {
    return request.space == record::Space::kGlobal && kernel_.sites[request.site].kind == kind;
  }

  void add_to_totals(const record::WarpTrace& warp, const record::TracedRequest& request) {
    sums_[request.site].lines += request.line_count;
    for (const record::TouchedLine line : lines_of(warp, request))
      sums_[request.site].sectors += std::popcount(line.sectors());
  }

  void follow(const record::BlockTrace& block, size_t index, size_t at, Pace& pace) {
    const record::WarpTrace &warp = block.warps[index], &before = block.warps[index - 1];
    if (at >= warp.requests.size() || at >= before.requests.size()) return;
    const record::TracedRequest &request = warp.requests[at], &neighbour = before.requests[at];
    if (request.site != neighbour.site) return;
    if (is_global(request, record::AccessKind::kLoad) && pace != Pace::kOwnLoads)
      pace = share_a_sector(lines_of(warp, request), lines_of(before, neighbour)) ? Pace::kSameLoads : Pace::kOwnLoads;
    if (!is_global(request, record::AccessKind::kStore)) return;
    add_to_totals(warp, request);
    const double size = request.line_count / (kHalfMergeAt[static_cast<size_t>(pace)] * timing_.store_merge_lines);
    const double chance = 1 / (1 + std::pow(size, timing_.store_merge_exponent));
    const auto theirs = lines_of(before, neighbour);
    for (const record::TouchedLine line : lines_of(warp, request)) {
      const auto same = std::ranges::find(theirs, line.line(), &record::TouchedLine::line);
      if (same == theirs.end()) continue;
      sums_[request.site].spared_lines += chance;
      sums_[request.site].spared_sectors += chance * std::popcount(line.sectors() & same->sectors());
    }
  }

  const record::KernelShape& kernel_;
  const gpu::Timing& timing_;
  std::vector<Sums> sums_;
};

}  // namespace

void merge_neighbours(const record::Trace& trace, const gpu::Timing& timing, std::vector<StoreMerging>& shares) {
  NeighbourMerger merger(*trace.kernel, timing);
  for (const record::BlockTrace& block : trace.launch.sampled_blocks) merger.replay(block);
  merger.apply(shares);
}

}  // namespace warpwhy::model
