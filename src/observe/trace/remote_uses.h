// What each site takes from or to the shared memory of other blocks of its cluster.
#pragma once

#include <algorithm>
#include <map>

#include "gpu/gpu.h"
#include "record/workload.h"
#include "sim/exec/cluster.h"

namespace warpwhy::observe {

class RemoteUses {
 public:
  void count(const sim::Access& request) {
    std::array<uint32_t, sim::kLanes> sectors{};
    uint32_t* end = sectors.data();
    for (int lane = 0; lane < sim::kLanes; ++lane) {
      const auto address = static_cast<uint32_t>(request.base + request.pattern.wide_offsets[lane]);
      if ((request.pattern.mask >> lane & 1) != 0 && address >> sim::kRankShift != 0)
        *end++ = address / gpu::kSectorBytes;
    }
    std::sort(sectors.data(), end);
    record::RemoteUse use{.share = 1};
    for (const uint32_t* at = sectors.data(); at != end; ++at) {
      constexpr uint32_t kInALine = gpu::kLineBytes / gpu::kSectorBytes;
      use.sectors += at == sectors.data() || at[0] != at[-1] ? 1 : 0;
      use.lines += at == sectors.data() || at[0] / kInALine != at[-1] / kInALine ? 1 : 0;
    }
    add(request.site, use);
  }

  void add(const RemoteUses& other) {
    for (const auto& [site, total] : other.totals_) add(site, total);
  }

  record::RemoteUse of(uint32_t site, uint64_t requests) const {
    const auto found = totals_.find(site);
    if (found == totals_.end() || requests == 0) return {};
    const auto all = static_cast<double>(requests);
    return {found->second.share / all, found->second.lines / all, found->second.sectors / all};
  }

 private:
  void add(uint32_t site, const record::RemoteUse& use) {
    record::RemoteUse& total = totals_[site];
    total = {total.share + use.share, total.lines + use.lines, total.sectors + use.sectors};
  }

  std::map<uint32_t, record::RemoteUse> totals_;
};

}  // namespace warpwhy::observe
