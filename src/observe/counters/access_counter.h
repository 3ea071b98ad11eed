#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "observe/counters/access_costs.h"
#include "sim/exec/warp.h"
#include "sim/launch.h"
#include "sim/program.h"
#include "support/padded_vector.h"

namespace warpwhy::observe {

inline constexpr size_t kSpaces = 5;

/// How the machine code makes a site's accesses, where it joins neighbouring ones in shared memory.
struct SiteMerge {
  uint32_t bytes = 0;  ///< The width of the joined access, or 0 if it is as the PTX says.
  /// This many requests are left for each execution of the segment `home`. That is an outer loop's where ptxas has
  /// unrolled the loop around the site's own `segment` completely.
  std::optional<double> requests;
  uint32_t home = 0, segment = 0;
  bool is_aggregated = false;   ///< For an atomic: one lane makes it for all, if they have one address.
  bool returns_values = false;  ///< For an atomic: each lane gets an old value of its own.
  bool is_retried = false;      ///< It is a shared atomic that the hardware lacks, and so a loop.
};

/// The requests of one memory instruction to one space.
struct AccessTally {
  uint64_t requests = 0, lanes = 0, cost = 0, ideal = 0;

  /// The example is the most wasteful request. The lowest block wins a tie, so the host's threads do not change it.
  int example_waste = -1;
  uint64_t example_block = 0;
  sim::Mask example_mask = 0;
  std::vector<uint64_t> example_addresses;

  void add(const AccessTally& other);
};

/// This is indexed by site and then by sim::Space.
using AccessTallies = PaddedVector<std::array<AccessTally, kSpaces>>;

/// Leaves only the requests that the machine code makes.
void drop_merged_requests(const std::vector<SiteMerge>& merges, const sim::ExecutionCounts& counts,
                          AccessTallies& tallies);

/// Counts the requests of one host thread.
class AccessCounter final : public sim::Observer {
 public:
  AccessCounter(const sim::Program& program, const std::vector<SiteMerge>& merges)
      : Observer({sim::Topic::kRequests}), program_(program), merges_(merges), tallies_(program.sites.size()) {}

  /// This also considers the request as the site's example.
  void on_request(const sim::Access& access) override;
  void on_repeats(uint32_t site, sim::Space space, uint32_t phase, const sim::Pattern& pattern,
                  uint64_t times) override;

  void add_to(AccessTallies& totals) const;

 private:
  Cost count(uint32_t site, sim::Space space, const Request& request, uint64_t times);

  const sim::Program& program_;
  const std::vector<SiteMerge>& merges_;
  AccessTallies tallies_;
};

}  // namespace warpwhy::observe
