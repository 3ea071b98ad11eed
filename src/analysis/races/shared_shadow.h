#pragma once

#include <cstdint>
#include <vector>

#include "analysis/races/access_check.h"

namespace warpwhy::analysis {

/// The records of a block's shared memory since its last barrier.
///
/// Most loads lie between two barriers with no store near them, and can race with nothing. So they are only noted,
/// and become records if a store near them, or an event that changes the order, comes before the next barrier.
class SharedShadow {
 public:
  SharedShadow(uint32_t bytes, const Origins& origins, RecordPool& pool, RaceLog& log);

  /// The access's lanes lie in `span` bytes from `lowest` on.
  void check(const WarpAccess& access, uint32_t site, uint64_t lowest, uint64_t span);
  /// Due before `order` changes.
  void record_noted_loads(const BlockOrder& order);
  /// All accesses so far come before all that follow.
  void clear();

 private:
  struct NotedLoad {
    uint32_t base, shape;
    uint16_t warp, origin;
  };

  void note(const WarpAccess& access, uint32_t site);
  void record(const WarpAccess& access);

  const Origins& origins_;
  RecordPool& pool_;
  RaceLog& log_;
  SectorTable sectors_;
  std::vector<ShadowSector*> touched_;

  /// The memory is cut into 64 slices of 2 to the power of this many bytes, and these have a bit for each.
  int slice_bits_;
  uint64_t written_slices_ = 0, noted_slices_ = 0;
  std::vector<NotedLoad> noted_;
  std::vector<LaneOffsets> shapes_;
  std::vector<uint32_t> last_shape_of_site_;
};

}  // namespace warpwhy::analysis
