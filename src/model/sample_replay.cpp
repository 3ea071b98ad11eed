#include "model/sample_replay.h"

namespace warpwhy::model {

SampleReplay replay_sample(const record::Trace& trace, const gpu::Gpu& gpu, const RunTasks& run_tasks) {
  SampleReplay replay;
  run_tasks(2, [&](int step) {
    if (step == 0) {
      replay.in_l1 = replay_in_l1(trace, gpu, run_tasks);
      return;
    }
    replay.merging = merge_stores(trace, gpu.timing);
    replay.constants = replay_constant_reads(trace, gpu.timing);
    replay.stack_bytes = used_stack_bytes(trace);
    replay.stack_reuse = stack_reuse(trace, replay.stack_bytes);
  });
  return replay;
}

}  // namespace warpwhy::model
