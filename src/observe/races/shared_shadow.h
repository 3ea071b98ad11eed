#pragma once

#include <cstdint>
#include <vector>

#include "observe/races/access_check.h"
#include "support/padded_vector.h"

namespace warpwhy::observe {

/// The records of a block's shared memory since its last barrier.
///
/// Most loads lie between two barriers with no store near them, and can race with nothing. So they are only noted,
/// and become records if a store near them, or an event that changes the order, comes before the next barrier.
/// Atomics with only other atomics near them are put off likewise.
class SharedShadow {
 public:
  SharedShadow(uint32_t bytes, Origins& origins, RecordPool& pool, RaceLog& log);

  /// The access's lanes lie in `span` bytes from `lowest` on.
  void check(const WarpAccess& access, uint32_t site, uint64_t lowest, uint64_t span);
  /// The same for a store whose extent is not at hand.
  void record_store(const WarpAccess& access);
  /// The same for a bulk copy of one lane.
  void record_range(const WarpAccess& access, int lane, uint32_t bytes);
  /// For a block of a cluster, whose records outlast its barriers and so cannot be put off.
  void record(const WarpAccess& access);
  bool has_writes() const { return (written_slices_ | noted_atomic_slices_) != 0; }
  /// Due before `order` changes.
  void record_noted(const BlockOrder& order, const BlockFlags& flags);
  /// All accesses so far come before all that follow.
  void clear();

 private:
  struct NotedAccess {
    uint32_t base, shape;
    uint16_t warp, origin;
    bool sees_value;
  };

  void note(const WarpAccess& access, uint32_t site);
  uint64_t slices_of(uint64_t lowest, uint64_t span) const;
  void visit(AccessCheck& check, const Piece& piece);

  Origins& origins_;
  RecordPool& pool_;
  RaceLog& log_;
  LineTable lines_;
  PaddedVector<ShadowLine*> touched_;

  /// The memory is cut into 64 slices of 2 to the power of this many bytes, and these have a bit for each.
  int slice_bits_;
  uint64_t written_slices_ = 0, other_than_atomic_slices_ = 0;
  uint64_t noted_load_slices_ = 0, noted_atomic_slices_ = 0;
  PaddedVector<NotedAccess> noted_;
  std::vector<LaneOffsets> shapes_;
  PaddedVector<uint32_t> last_shape_of_site_;
};

}  // namespace warpwhy::observe
