#include "device/launch_prediction.h"

#include <algorithm>

#include "device/observed_launch.h"
#include "observe/counters/execution_builder.h"
#include "observe/counters/scale_up.h"
#include "support/error.h"

namespace warpwhy::device {
namespace {

void save_if_wanted(const record::Trace& trace, const std::filesystem::path& folder, uint64_t id) {
  if (folder.empty()) return;
  std::error_code ignored;  // Saving then fails, and says why.
  std::filesystem::create_directories(folder, ignored);
  record::save_trace(trace, folder / fmt::format("{:06}.trace", id));
}

/// A loop of repeats soon finds the caches in the same few states.
const model::BuiltWorkload& workload_of(LaunchOutcome& outcome, const gpu::Gpu& gpu) {
  constexpr size_t kMostModelled = 4;
  const record::LaunchTrace& launch = outcome.trace.launch;
  const auto known = std::ranges::find_if(outcome.modelled, [&](const LaunchOutcome::Modelled& one) {
    return one.l2 == launch.l2 && one.built.workload.host == launch.host;
  });
  if (known != outcome.modelled.end()) return known->built;
  if (outcome.modelled.size() == kMostModelled) outcome.modelled.pop_back();
  outcome.modelled.push_front({launch.l2, model::build_workload(outcome.trace, gpu, outcome.sample)});
  return outcome.modelled.front().built;
}

}  // namespace

model::RunTasks on_all_cores(sim::ThreadPool& threads) {
  return [&threads](int count, const std::function<void(int)>& task) { threads.run(count, task); };
}

void add_prediction(ComputeEngine::State& device, const PredictedLaunch& launch, LaunchOutcome& outcome,
                    record::Execution& execution) {
  record::LaunchTrace& trace = outcome.trace.launch;
  if (device.options.flushes_caches) device.l2.flush();
  trace.l2 = device.l2.contents_of(trace.granules);
  if (launch.request.may_use_host_memory)
    trace.host = device.residency.on_launch(outcome.host_uses, trace.sites, launch.request.start_ns);
  save_if_wanted(outcome.trace, device.options.trace_folder, launch.id);
  const model::BuiltWorkload& built = workload_of(outcome, device.gpu);

  device.l2.note_launch(trace.granules, built.l2, device.gpu.timing);
  observe::count_spills(launch.kernel, built.spills, execution);
  const record::LaunchShape& shape = trace.shape;
  if (shape.blocks < shape.grid_blocks) observe::scale_up(execution, shape.blocks, shape.grid_blocks);
  record::Workload& workload = execution.workload.emplace(built.workload);
  workload.fp16_operations = static_cast<double>(execution.totals.fp16_operations);
  workload.fp32_operations = static_cast<double>(execution.totals.fp32_operations);
  workload.fp64_operations = static_cast<double>(execution.totals.fp64_operations);
  execution.prediction = device.predictions.predict(workload, device.gpu, on_all_cores(device.threads));
}

}  // namespace warpwhy::device
