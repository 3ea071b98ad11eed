#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "analysis/races/access_check.h"
#include "sim/device_memory.h"

namespace warpwhy::analysis {

/// The records of global memory for one launch. An allocation that the kernel only reads needs none.
class GlobalShadow {
 public:
  struct Area {
    sim::Region region;
    std::optional<SectorTable> sectors;  ///< None while nothing is expected to write it.
  };

  GlobalShadow(const sim::Program& program, std::span<const std::byte> parameters, sim::DeviceMemory& memory);

  /// The allocation that holds an address which the site accesses.
  Area& area_of(uint32_t site, uint64_t address) {
    Area*& last = last_area_of_site_[site];
    if (last == nullptr || !last->region.holds(address, 1)) last = &find_area(address);
    return *last;
  }
  /// The allocation that starts at `address` has been freed, and its next owner has nothing to do with the last.
  void forget(uint64_t address);

 private:
  Area& find_area(uint64_t address);

  sim::DeviceMemory& memory_;
  std::optional<std::set<uint64_t>> written_;  ///< The allocations' addresses; nothing if any may be.
  std::map<uint64_t, Area> areas_;             ///< By their end.
  std::vector<Area*> last_area_of_site_;
};

}  // namespace warpwhy::analysis
