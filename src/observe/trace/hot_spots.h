// Atomics, and stores to one place, are serialised at the slice of L2 that holds their address. This counts how many
// of each site's accesses go to each slice.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gpu/timing.h"
#include "sim/observer.h"
#include "support/padded_vector.h"

namespace warpwhy::observe {

class HotSpots {
 public:
  explicit HotSpots(const gpu::Timing& timing);

  /// An atomic is aggregated if ptxas adds up a warp's operands first, and has one lane do it.
  void add(uint32_t site, sim::AccessKind kind, bool is_aggregated, const sim::Pattern& pattern,
           std::span<const sim::Visit> visits);
  void add(const HotSpots& other);

  /// These two are the members of record::SiteTrace.
  uint64_t serialised_accesses(uint32_t site) const;
  uint64_t atomic_sectors(uint32_t site) const { return site < sites_.size() ? sites_[site].atomic_sectors : 0; }

 private:
  struct alignas(kFalseSharingBytes) Site {
    std::vector<uint64_t> accesses;  ///< This is indexed by a hash of the address, which stands for the slice.
    uint64_t atomic_sectors = 0;
  };

  void count(uint64_t address, Site& site) const;

  int interleave_shift_;
  std::vector<Site> sites_;
};

}  // namespace warpwhy::observe
