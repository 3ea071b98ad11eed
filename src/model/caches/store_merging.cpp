#include "model/caches/store_merging.h"

#include <algorithm>
#include <cmath>

#include "model/caches/neighbour_merging.h"

namespace warpwhy::model {
namespace {

constexpr int kNoBurst = -1;

/// Numbers the sites of stores, so that those which the machine code issues back to back share a number.
std::vector<int> find_bursts(const record::KernelShape& kernel, double longest_pause) {
  std::vector<int> bursts(kernel.sites.size(), kNoBurst);
  int burst = 0;
  for (const record::SegmentShape& segment : kernel.segments) {
    if (segment.translations.empty()) continue;
    for (const record::MachineBlock& block : segment.translations.front().blocks) {
      double pause = longest_pause;
      for (const record::PlacedOp& placed : block.ops) {
        if (placed.op.site >= 0 && kernel.sites[placed.op.site].kind == record::AccessKind::kStore) {
          if (pause >= longest_pause) ++burst;
          if (bursts[placed.op.site] == kNoBurst) bursts[placed.op.site] = burst;
          pause = 0;
        } else if (placed.op.site >= 0 || placed.op.unit == record::Unit::kFence) {
          pause = longest_pause;
        }
        pause += placed.op.stall;
      }
    }
  }
  return bursts;
}

/// Warps that load nothing all come to their stores at once, and cut into each other's bursts.
double half_merge_size(const record::KernelShape& kernel, const gpu::Timing& timing) {
  constexpr double kWithoutLoads = 0.85;
  const bool loads = std::ranges::count(kernel.sites, record::AccessKind::kLoad, &record::SiteShape::kind) > 0;
  return timing.store_merge_lines * (loads ? 1 : kWithoutLoads);
}

class StoreMerger {
 public:
  StoreMerger(const record::KernelShape& kernel, const gpu::Timing& timing)
      : kernel_(kernel),
        bursts_(find_bursts(kernel_, timing.store_merge_cycles)),
        timing_(timing),
        half_merge_size_(half_merge_size(kernel, timing)),
        sums_(bursts_.size()) {}

  void replay(const record::WarpTrace& warp) {
    for (const record::TracedRequest& request : warp.requests) {
      if (request.space != record::Space::kGlobal || bursts_[request.site] == kNoBurst) continue;
      // A site that comes again is in a loop's next trip.
      const bool comes_again = std::find(sites_.begin(), sites_.end(), request.site) != sites_.end();
      if (comes_again || (!sites_.empty() && bursts_[sites_.front()] != bursts_[request.site])) end_burst();
      add(warp, request);
    }
    end_burst();
  }

  std::vector<StoreMerging> shares() const {
    std::vector<StoreMerging> shares(sums_.size());
    for (size_t site = 0; site < sums_.size(); ++site) {
      const Sums& sums = sums_[site];
      if (sums.sectors > 0)
        shares[site] = {sums.sent / sums.sectors, sums.sent / sums.sectors, sums.merged / sums.sectors};
    }
    return shares;
  }

 private:
  struct Write {
    uint64_t sector;
    uint32_t site;
    double lines;  ///< Those of its request.
  };
  struct Sums {
    double sectors = 0, sent = 0, merged = 0;
  };

  void add(const record::WarpTrace& warp, const record::TracedRequest& request) {
    constexpr uint32_t kSectorsInALine = gpu::kLineBytes / gpu::kSectorBytes;
    sites_.push_back(request.site);
    for (uint32_t at = request.first_line; at < request.first_line + request.line_count; ++at) {
      const record::TouchedLine line = warp.lines[at];
      for (uint32_t sector = 0; sector < kSectorsInALine; ++sector) {
        if ((line.sectors() >> sector & 1) == 0) continue;
        writes_.push_back(
            {line.line() * kSectorsInALine + sector, request.site, static_cast<double>(request.line_count)});
      }
    }
  }

  void end_burst() {
    std::sort(writes_.begin(), writes_.end(), [](const Write& a, const Write& b) { return a.sector < b.sector; });
    for (auto first = writes_.begin(); first != writes_.end();) {
      const auto last = std::find_if(first, writes_.end(), [&](const Write& w) { return w.sector != first->sector; });
      const auto stores = static_cast<double>(last - first);
      for (; first != last; ++first) {
        Sums& sums = sums_[first->site];
        const double words = std::max(1.0, kernel_.sites[first->site].bytes / 4.0);
        const double size = std::sqrt(stores * first->lines * words);  // For a struct of floats, its fields.
        const double chance =
            stores > 1 ? 1 / (1 + std::pow(size / half_merge_size_, timing_.store_merge_exponent)) : 0;
        sums.sectors += 1;
        sums.sent += std::lerp(1.0, 1 / stores, chance);
        sums.merged += chance;
      }
    }
    writes_.clear();
    sites_.clear();
  }

  const record::KernelShape& kernel_;
  std::vector<int> bursts_;
  const gpu::Timing& timing_;
  double half_merge_size_;
  std::vector<Sums> sums_;
  std::vector<uint32_t> sites_;  ///< The sites of the current burst.
  std::vector<Write> writes_;
};

}  // namespace

std::vector<StoreMerging> merge_stores(const record::Trace& trace, const gpu::Timing& timing) {
  if (timing.store_merge_lines <= 0) return std::vector<StoreMerging>(trace.kernel->sites.size());
  StoreMerger merger(*trace.kernel, timing);
  for (const record::BlockTrace& block : trace.launch.sampled_blocks) {
    for (const record::WarpTrace& warp : block.warps) merger.replay(warp);
  }
  std::vector<StoreMerging> shares = merger.shares();
  merge_neighbours(trace, timing, shares);
  return shares;
}

}  // namespace warpwhy::model
