// What the sampled blocks do within their SMs. Neither the launch's footprint nor earlier launches bear on it.
#pragma once

#include <vector>

#include "model/caches/constant_model.h"
#include "model/caches/l1_model.h"
#include "model/caches/store_merging.h"
#include "model/stack_use.h"

namespace warpwhy::model {

/// Each list has an entry for each site.
struct SampleReplay {
  std::vector<L1Outcome> in_l1;
  std::vector<StoreMerging> merging;
  std::vector<ConstantOutcome> constants;
  double stack_bytes = 0;
  std::vector<ReuseDistances> stack_reuse;
};

SampleReplay replay_sample(const record::Trace& trace, const gpu::Gpu& gpu, const RunTasks& run_tasks);

}  // namespace warpwhy::model
