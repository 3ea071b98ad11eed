// Neighbouring warps that store to the same lines, as when threadIdx.x runs down a column, share their trips to L2.
//
// An SM's queue of stores holds about 20 lines. Warps that have waited for the same loads come to it together, and
// those that had loads of their own do not. benchmarks/accuracy/programs/partial_stores.cu shows it.
#pragma once

#include "model/caches/store_merging.h"

namespace warpwhy::model {

/// Lowers what each site sends by what its warps merge with the warp before them.
void merge_neighbours(const record::Trace& trace, const gpu::Timing& timing, std::vector<StoreMerging>& shares);

}  // namespace warpwhy::model
