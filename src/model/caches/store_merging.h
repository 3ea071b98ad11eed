// Stores that follow one another closely, as to a struct's fields, share the sectors that they send to L2.
//
// A store merges into a sector that is still waiting to leave the SM. The more stores there are, and the wider, and the
// more lines each touches, the less likely that is. benchmarks/accuracy/programs/struct_stores.cu shows it.
#pragma once

#include <vector>

#include "gpu/gpu.h"
#include "record/trace.h"

namespace warpwhy::model {

/// Shares of the sectors that one site's sampled stores touch.
struct StoreMerging {
  double sent = 1;        ///< Stores that merge divide the sector's one trip among them.
  double sent_lines = 1;  ///< The same for the lines, each of which is a request to L2.
  double merged = 0;      ///< Those that travel with another store's bytes.
};

/// Returns the shares of each site.
std::vector<StoreMerging> merge_stores(const record::Trace& trace, const gpu::Timing& timing);

}  // namespace warpwhy::model
