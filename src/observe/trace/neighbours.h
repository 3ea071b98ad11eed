// Whether neighbouring blocks fetch the same tiles. They run side by side, and the card merges their requests.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "sim/observer.h"

namespace warpwhy::observe {

class Neighbours {
 public:
  void add(uint32_t site, std::span<const sim::Visit> visits) {
    for (const sim::Visit& visit : visits) {
      if (visit.block < kBlocks) note(site, visit.block, visit.base);
    }
  }

  void add(const Neighbours& other) {
    for (const auto& [site, starts] : other.starts_) {
      for (uint32_t block = 0; block < kBlocks; ++block) note(site, block, starts[block]);
    }
  }

  /// See record::SiteTrace::neighbour_share.
  double share_of(uint32_t site) const {
    const auto found = starts_.find(site);
    double pairs = 0, alike = 0;
    for (uint32_t block = 1; found != starts_.end() && block < kBlocks; ++block) {
      const uint64_t start = found->second[block];
      pairs += start != kNone ? 1 : 0;
      alike += start != kNone && start == found->second[block - 1] ? 1 : 0;
    }
    return pairs > 0 ? alike / pairs : 0;
  }

 private:
  static constexpr uint32_t kBlocks = 128;
  static constexpr uint64_t kNone = UINT64_MAX;

  void note(uint32_t site, uint32_t block, uint64_t address) {
    uint64_t& start = starts_.try_emplace(site, kBlocks, kNone).first->second[block];
    start = std::min(start, address);
  }

  std::map<uint32_t, std::vector<uint64_t>> starts_;  ///< By site, the lowest address of each of the first blocks.
};

}  // namespace warpwhy::observe
