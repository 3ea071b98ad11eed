// Decides when an SM takes another block.
//
// A warp's slot and registers are free as soon as it ends, but its block's shared memory only when the last one does.
// The SM is given blocks only when one has ended, and then as many as fit. So blocks that end with one long warp, as
// reductions do, overlap more than their occupancy says.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "gpu/gpu.h"
#include "record/trace.h"

namespace warpwhy::model {

/// The bytes of shared memory that an SM sets aside for the launch.
int shared_carveout(const gpu::Gpu& gpu, const record::LaunchShape& shape);
/// See record::Workload::blocks_in_shared.
uint32_t blocks_in_shared(const gpu::Gpu& gpu, const record::LaunchShape& shape);

class BlockRoom {
 public:
  /// There are slots for the warps of `whole_blocks`, and shared memory for `most_blocks`.
  BlockRoom(uint32_t whole_blocks, uint32_t most_blocks, uint32_t warps_per_block);

  /// The cycle at which the next block can start, or infinity.
  double next_opening() const;
  /// Returns the place of that block, which is less than `most_blocks`.
  uint32_t admit();
  void end_warp() { ++free_slots_; }
  /// Successors can start at `time`.
  void end_block(uint32_t place, double time);

 private:
  struct Opening {
    double time;
    uint32_t place;
  };

  void open(double time);

  uint32_t warps_per_block_, free_slots_;
  std::vector<uint32_t> free_places_;
  std::deque<Opening> openings_;
};

}  // namespace warpwhy::model
