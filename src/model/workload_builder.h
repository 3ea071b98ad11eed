#pragma once

#include "model/caches/l2_model.h"
#include "model/sample_replay.h"

namespace warpwhy::model {

struct BuiltWorkload {
  record::Workload workload;                ///< It covers the whole grid, even if only some blocks ran.
  std::vector<record::SiteTraffic> spills;  ///< The traffic of register spills, in the blocks that ran.
  L2Change l2;
};

/// This is the first of the two steps that model.h describes.
BuiltWorkload build_workload(const record::Trace& trace, const gpu::Gpu& gpu, const SampleReplay& sample);

}  // namespace warpwhy::model
