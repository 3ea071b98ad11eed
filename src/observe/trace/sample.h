// A few blocks of each launch are traced in full. Which ones depends only on the grid, and not on the host's threads.
#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "observe/counters/access_costs.h"
#include "record/trace.h"
#include "sim/observer.h"

namespace warpwhy::observe {

/// The host threads share the sample, and each writes only to the blocks that it runs.
class Sample {
 public:
  Sample(const record::LaunchShape& shape, size_t segments, bool has_work_queue);

  /// Returns null for a block that is not in the sample.
  record::BlockTrace* find(uint64_t block);
  /// Picks up to four of the sample's blocks, evenly spaced.
  bool is_among_few(const record::BlockTrace& block) const {
    return static_cast<size_t>(&block - blocks_.data()) % ((blocks_.size() + 3) / 4) == 0;
  }
  std::vector<record::BlockTrace> take_blocks() { return std::move(blocks_); }
  /// Counts the segment, and decides whether the warp's requests are recorded until its next one.
  bool enter(record::BlockTrace& block, const sim::Warp& warp, uint32_t segment, uint32_t length);
  bool is_recording(const record::BlockTrace& block, uint32_t warp) const {
    return recordings_[&block - blocks_.data()][warp].is_on;
  }

 private:
  struct Recording {
    bool is_on = false;
    std::vector<bool> was_seen;  ///< The segments that the warp had run when it passed the horizon; empty until then.
  };

  std::vector<record::BlockTrace> blocks_;  ///< These are sorted by index.
  std::bitset<4096> has_remainder_;         ///< It spares most blocks the search.
  std::vector<std::vector<Recording>> recordings_;
  uint64_t horizon_ = 0;  ///< Each warp is recorded for at least this many instructions.
};

void add_request(record::BlockTrace& block, uint32_t warp_index, uint32_t site, sim::Space space,
                 const Request& request);

}  // namespace warpwhy::observe
