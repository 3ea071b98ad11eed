// Reads of constant memory at an index that all lanes share go through a cache of a few lines in each scheduler. While
// its warps keep in step, they miss once for each line. Once they are at more lines than it holds, they evict each
// other's, and nearly every read misses. benchmarks/accuracy/programs/constant_tables.cu shows both.
#pragma once

#include "gpu/gpu.h"
#include "record/workload.h"

namespace warpwhy::model {

/// How far the warps of one block drift apart, as a share of them that are each at a place of their own.
inline constexpr double kUsualDrift = 0.1, kWorstDrift = 0.4;

/// Returns the mean time for which such a read holds its scheduler's cache, to fetch a line that others have evicted.
double eviction_cycles(const record::Workload& workload, const gpu::Gpu& gpu, double drift = kUsualDrift);

/// Returns the time that the launch's evictions alone would take.
double evictions_ns(const record::Workload& workload, const gpu::Gpu& gpu, double drift = kUsualDrift);

}  // namespace warpwhy::model
