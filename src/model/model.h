// The timing model computes a launch's time, the unit that limits it, and why the warps of each line stall. It is a
// pure function of the launch's trace (record/trace.h) and a GPU, and runs no kernel.
//
// It works in two steps:
// 1. `build_workload` (workload_builder.h) weighs the machine code by how often each part ran, and follows each memory
//    instruction's requests through models of L1 and L2 (traffic.h and caches/). The result is a record::Workload.
// 2. `predict` takes the slower of two answers for that workload. Each unit's work divided by its rate is a bound on
//    the whole launch (bounds.h). Latency, barriers and the last partial wave come from simulating the warps of one
//    SM, instruction by instruction (sm_runs.h and sm_model.h). A rule asks "what if" by repeating this step on a
//    changed workload. The answer gets a range (confidence.h), and is never faster than the card's peaks allow
//    (peak_limits.h).
//
// It assumes that:
// - the launch has the GPU to itself, and the clock is constant;
// - the busiest SM stands for all (imbalance.h), and gets a share of L2 and DRAM that goes with its work;
// - a warp's requests hit and miss in L1 as those of the sampled warps did, and in L2 at random;
// - a warp's work is spread evenly over the trips of its loops (warp_path.h).
//
// Every figure that describes the card, whether measured or fitted, comes from the GPU's file (gpu/timing.h). The
// constants in this folder only set how much is simulated and how the answer is labelled.
#pragma once

#include "gpu/gpu.h"
#include "model/tasks.h"
#include "record/prediction.h"
#include "record/trace.h"

namespace warpwhy::model {

/// Takes both steps.
record::Prediction predict(const record::Trace& trace, const gpu::Gpu& gpu);
/// Takes the second step alone.
record::Prediction predict(const record::Workload& workload, const gpu::Gpu& gpu,
                           const RunTasks& run_tasks = run_in_turn);

}  // namespace warpwhy::model
