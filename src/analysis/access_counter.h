#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "analysis/access_costs.h"
#include "sim/exec/warp.h"
#include "sim/program.h"

namespace warpwhy::analysis {

inline constexpr size_t kSpaces = 5;

/// The requests of one memory instruction to one space.
struct AccessTally {
  uint64_t requests = 0, lanes = 0, cost = 0, ideal = 0;

  /// The most wasteful request; of equals, the first in the grid's order, so that threads do not change it.
  int example_waste = -1;
  uint64_t example_block = 0;
  sim::Mask example_mask = 0;
  std::vector<uint64_t> example_addresses;

  void add(const AccessTally& other);
};

/// By site and then by sim::Space.
using AccessTallies = std::vector<std::array<AccessTally, kSpaces>>;

/// Counts the requests of one host thread. A request that repeats its site's last pattern costs a look-up.
class AccessCounter {
 public:
  explicit AccessCounter(const sim::Program& program);

  void count(const sim::Warp& warp, uint32_t site, sim::Space space, uint64_t base, const sim::Pattern& pattern) {
    Memo& memo = memos_[site];
    const uint32_t phase = base & memo.phase_mask;
    if (memo.serial != pattern.serial || memo.space != space || ((memo.known_phases >> phase) & 1) == 0) [[unlikely]] {
      return count_new(warp, site, space, base, pattern);
    }
    ++memo.requests;
    memo.cost += memo.costs[phase];
  }

  void add_to(AccessTallies& totals);

 private:
  /// The requests since the pattern last changed. Their cost depends only on the base's low bits: the phase.
  struct alignas(64) Memo {
    uint64_t serial = 0;
    uint64_t requests = 0, cost = 0;
    uint32_t known_phases = 0;
    uint8_t phase_mask = 0;
    uint8_t lanes = 0, ideal = 0;
    sim::Space space = sim::Space::kGlobal;
    std::array<uint8_t, kSectorBytes> costs{};
  };

  void count_new(const sim::Warp& warp, uint32_t site, sim::Space space, uint64_t base, const sim::Pattern& pattern);
  void settle(uint32_t site);

  const sim::Program& program_;
  std::vector<Memo> memos_;
  AccessTallies tallies_;
};

}  // namespace warpwhy::analysis
