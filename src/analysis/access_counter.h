#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "analysis/access_costs.h"
#include "analysis/machine/machine_code.h"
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

/// Leaves only the requests that the machine code makes.
void drop_merged_requests(const std::vector<SiteMerge>& merges, AccessTallies& tallies);

/// Counts the requests of one host thread.
class AccessCounter {
 public:
  AccessCounter(const sim::Program& program, const std::vector<SiteMerge>& merges)
      : program_(program), merges_(merges), tallies_(program.sites.size()) {}

  /// Also considers it as the site's example.
  Cost count_one(const sim::Warp& warp, uint32_t site, sim::Space space, const Request& request);
  Cost count(uint32_t site, sim::Space space, const Request& request, uint64_t times);

  void add_to(AccessTallies& totals) const;

 private:
  const sim::Program& program_;
  const std::vector<SiteMerge>& merges_;
  AccessTallies tallies_;
};

}  // namespace warpwhy::analysis
