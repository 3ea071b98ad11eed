// How many of a site's atomics in shared memory go to a block's busiest word.
#pragma once

#include <algorithm>
#include <map>
#include <unordered_map>

#include "sim/exec/warp.h"
#include "sim/lanewise.h"
#include "sim/observer.h"

namespace warpwhy::observe {

class SharedHotSpots {
 public:
  void count(const sim::Access& request) {
    Updates& updates = updates_[{request.site, request.warp.block->index}];
    ++updates.requests;
    sim::for_each_lane(request.pattern.mask, [&](int lane) {
      updates.most = std::max(updates.most, ++updates.of_word[request.base + request.pattern.wide_offsets[lane]]);
    });
  }

  void add(SharedHotSpots& other) { updates_.merge(other.updates_); }

  /// See record::SiteTrace::busiest_word_lanes.
  double lanes_of(uint32_t site) const {
    uint64_t most = 0, requests = 0;
    for (auto at = updates_.lower_bound({site, 0}); at != updates_.end() && at->first.first == site; ++at) {
      most += at->second.most;
      requests += at->second.requests;
    }
    return requests > 0 ? static_cast<double>(most) / static_cast<double>(requests) : 0;
  }

 private:
  struct Updates {
    uint64_t requests = 0, most = 0;
    std::unordered_map<uint64_t, uint64_t> of_word;
  };

  std::map<std::pair<uint32_t, uint64_t>, Updates> updates_;  ///< By site and block.
};

}  // namespace warpwhy::observe
