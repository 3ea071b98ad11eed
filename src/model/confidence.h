// How sure a prediction is, judged from what the launch contains.
//
// Every prediction starts with the range that held nine in ten of the launches tested on its card. Each doubt widens
// that by a factor on either side, and makes the launch unsure.
#pragma once

#include "gpu/gpu.h"
#include "record/prediction.h"
#include "record/workload.h"

namespace warpwhy::model {

/// `prediction` is the model's own answer, from before `hold_to_peaks`. The range holds the final time, and never
/// reaches below what the card's peaks allow. The last argument is the time for which the longest warp waits for global
/// memory.
record::Confidence judge_confidence(const record::Workload& workload, const record::Prediction& prediction,
                                    const gpu::Gpu& gpu, double longest_warp_waits_ns = 0);

}  // namespace warpwhy::model
