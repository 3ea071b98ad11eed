// The cycles of one load in a chain of loads, each of which needs the last one's value.
#pragma once

#include "bench/harness.h"

namespace warpwhy::bench {

/// For shared, constant and texture memory.
Statistic table_latency(const Harness& harness, Space space, uint64_t working_set);

/// For global memory. It uses the first `working_set` bytes of `buffer`, and overwrites some of them.
Statistic global_latency(const Harness& harness, Space space, const Buffer& buffer, uint64_t working_set,
                         uint64_t stride = 128);

}  // namespace warpwhy::bench
