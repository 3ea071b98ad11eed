#include "device/launches/sample_size.h"

#include <algorithm>

#include "device/repeats/repeatable_code.h"
#include "observe/probes/probe.h"
#include "sim/exec/warp.h"

namespace warpwhy::device {
namespace {

/// Work is counted in a warp's arithmetic instructions. Starting a warp costs more, and so does a checked access.
constexpr uint64_t kWorkOfASample = 400'000'000, kWorkOfAWarp = 200, kWorkOfAnAccess = 10;
constexpr uint64_t kFewestSampledBlocks = 8, kLongestProbedWarp = 20'000'000;

class WorkCounter final : public sim::Observer {
 public:
  WorkCounter() : Observer({sim::Topic::kVisits, sim::Topic::kSharedLoads}) {}

  void on_visits(uint32_t /*site*/, const sim::Pattern& pattern, std::span<const sim::Visit> visits) override {
    work += visits.size() * kWorkOfAnAccess * (pattern.layout == sim::Pattern::Layout::kScattered ? 4 : 1);
  }
  void on_shared_loads(const sim::Block& /*block*/, std::span<const sim::SharedLoad> loads,
                       bool /*are_last*/) override {
    work += loads.size() * kWorkOfAnAccess;
  }
  void on_block_end(const sim::Block& block) override {
    for (const sim::Warp& warp : block.warps) work += warp.instructions + kWorkOfAWarp;
  }

  uint64_t work = 0;
};

/// A sample would then wait for ever, or do the work of the others.
bool blocks_depend_on_others(const observe::PreparedKernel& kernel) {
  return kernel.has_work_queue || (may_poll_global_memory(*kernel.program) &&
                                   std::ranges::any_of(kernel.shape->loops, &record::LoopShape::ends_by_polling));
}

}  // namespace

uint64_t blocks_for_estimate(const observe::PreparedKernel& kernel, const sim::LaunchConfig& config,
                             sim::Memory& memory) {
  const uint64_t blocks = config.grid.count();
  const observe::ProbedLaunch launch{kernel, config, memory, kLongestProbedWarp};
  if (blocks < 2 * kFewestSampledBlocks || !can_probe(launch) || blocks_depend_on_others(kernel)) return 0;
  uint64_t most_work = 1;
  for (const uint64_t index : {uint64_t{0}, blocks / 2, blocks - 1}) {
    WorkCounter counter;
    // One that is cut short has much to do.
    if (!probe_block(launch, config.grid.position(index), counter)) return kFewestSampledBlocks;
    most_work = std::max(most_work, counter.work);
  }
  const uint64_t sampled = std::max(kWorkOfASample / most_work, kFewestSampledBlocks);
  return 2 * sampled <= blocks ? sampled : 0;
}

}  // namespace warpwhy::device
