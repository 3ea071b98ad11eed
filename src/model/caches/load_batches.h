// A warp issues a batch of loads back to back, and only then waits for one of them. ptxas decides what a batch holds.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/timing.h"
#include "record/trace.h"

namespace warpwhy::model {

class LoadBatches {
 public:
  LoadBatches(const record::Trace& trace, const gpu::Timing& timing);

  /// A warp's turn is a few stores, and the batch that follows them. Returns where each turn begins among its requests,
  /// and where the last one ends.
  std::vector<uint32_t> turns_of(const record::WarpTrace& warp) const;

 private:
  void measure(const record::MachineBlock& block);

  uint32_t most_stores_;
  std::vector<uint32_t> sizes_;  ///< For each site that loads through L1, the loads of its largest batch.
};

}  // namespace warpwhy::model
