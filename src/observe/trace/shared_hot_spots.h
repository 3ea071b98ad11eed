// How many of a site's atomics in shared memory go to a block's busiest word. The warps of a block are taken to make
// their first requests together, then their second, and so on, since that word may change from one to the next.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "sim/exec/warp.h"
#include "sim/lanewise.h"
#include "sim/observer.h"

namespace warpwhy::observe {

class SharedHotSpots {
 public:
  void count(const sim::Access& request) {
    constexpr uint32_t kMostTurns = 32;
    OfBlock& block = blocks_[{request.site, request.warp.block->index}];
    uint32_t& turn = block.turn_of_warp[request.warp.index];
    if (turn == kMostTurns) return;
    if (turn == block.turns.size()) block.turns.emplace_back();
    Updates& updates = block.turns[turn++];
    ++updates.requests;
    sim::for_each_lane(request.pattern.mask, [&](int lane) {
      updates.most = std::max(updates.most, ++updates.of_word[request.base + request.pattern.wide_offsets[lane]]);
    });
  }

  void add(SharedHotSpots& other) { blocks_.merge(other.blocks_); }

  /// See record::SiteTrace::busiest_word_lanes.
  double lanes_of(uint32_t site) const {
    uint64_t most = 0, requests = 0;
    for (auto at = blocks_.lower_bound({site, 0}); at != blocks_.end() && at->first.first == site; ++at) {
      for (const Updates& updates : at->second.turns) {
        most += updates.most;
        requests += updates.requests;
      }
    }
    return requests > 0 ? static_cast<double>(most) / static_cast<double>(requests) : 0;
  }

 private:
  struct Updates {
    uint64_t requests = 0, most = 0;
    std::unordered_map<uint64_t, uint64_t> of_word;
  };

  struct OfBlock {
    std::array<uint32_t, sim::kLanes> turn_of_warp{};
    std::vector<Updates> turns;
  };

  std::map<std::pair<uint32_t, uint64_t>, OfBlock> blocks_;  ///< By site and block.
};

}  // namespace warpwhy::observe
