#include "observe/checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "observe/definedness/definedness_checker.h"
#include "observe/faults/abort_log.h"
#include "observe/faults/accumulator_log.h"
#include "observe/faults/barrier_log.h"
#include "observe/faults/fault_log.h"
#include "observe/faults/heap_log.h"
#include "observe/faults/mask_log.h"
#include "observe/probes/index_overflow.h"
#include "observe/probes/short_grid.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/padded_vector.h"
#include "support/unaligned.h"

namespace warpwhy::observe {
namespace {

constexpr uint64_t kCleanLaunchesBeforeSkipping = 4;
/// The data may have changed unseen, so one launch in this many is checked in any case.
constexpr uint64_t kLongestSkip = 64;
/// Smaller launches are checked in about a millisecond.
constexpr uint64_t kFewestThreadInstructionsToSkip = 1 << 20;
constexpr int kProbesOfAShape = 8;
constexpr size_t kMostHistories = 1 << 12;
constexpr size_t kMostProbedFaults = 4;

/// A loop that allocates and frees passes new pointers each time. Those count as the old ones if all buffers hold the
/// same bytes as then, which is looked at only where they have no more than `most_bytes`.
std::string arguments_key(std::span<const std::byte> parameters, sim::DeviceMemory& memory, uint64_t most_bytes) {
  std::string given(reinterpret_cast<const char*>(parameters.data()), parameters.size());
  std::string renamed = given;
  std::map<uint64_t, sim::Region> buffers;
  for (size_t at = 0; at + sizeof(uint64_t) <= given.size(); at += sizeof(uint64_t)) {
    auto pointer = value_at<uint64_t>(&parameters[at]);
    const std::optional<sim::Allocation> target =
        memory.is_device_address(pointer) ? memory.nearest(pointer) : std::nullopt;
    if (!target) continue;
    if (target->freed || target->kind != sim::MemoryKind::kDevice) return given;
    if (buffers.emplace(target->first_address, target->region).second) {
      if (target->region.bytes > most_bytes) return given;
      most_bytes -= target->region.bytes;
    }
    pointer += target->first_address - target->region.address;
    std::memcpy(&renamed[at], &pointer, sizeof pointer);
  }
  if (renamed == given) return given;
  for (const auto& [address, region] : buffers)
    renamed += fmt::format(" {}", fmt::join(wide_digest_of({region.data, region.bytes}), " "));
  return renamed;
}

}  // namespace

DeviceChecks::DeviceChecks(record::Checks level, sim::DeviceMemory& memory) : level_(level), memory_(memory) {
  if (level != record::Checks::kNone) definedness_.emplace(memory);
}

struct alignas(kFalseSharingBytes) LaunchChecks::ThreadChecks {
  FaultLog faults;
  BarrierLog barriers;
  AbortLog aborts;
  MaskLog masks;
  std::optional<DefinednessChecker> values;
  std::optional<AccumulatorLog> accumulators;
  std::optional<HeapLog> heap;
};

LaunchChecks::LaunchChecks(DeviceChecks& device, const KernelCode& kernel, sim::LaunchConfig config, int order,
                           sim::ThreadPool& threads)
    : device_(device),
      kernel_(kernel),
      config_(std::move(config)),
      pool_(threads),
      order_(order),
      heap_bytes_at_start_(device.memory_.heap_bytes_in_use()),
      has_several_threads_(threads.jobs() > 1 && config_.block_count() > 1 && !config_.uses_one_thread) {
  if (device.level_ == record::Checks::kNone) return;
  device.definedness_->on_launch_start(*kernel.program);
  const Dim3& grid = config_.grid;
  const Dim3& block = config_.block;
  shape_key_ = fmt::format("{} {} {} {} {} {} {} {} ", static_cast<const void*>(&kernel), grid.x, grid.y, grid.z,
                           block.x, block.y, block.z, config_.dynamic_shared_bytes);
  if (device.shapes_.size() >= kMostHistories) device.shapes_.clear();
  // A digest takes less time for a byte than the simulator for an instruction.
  const uint64_t work = device.level_ == record::Checks::kFull ? 0 : device.shapes_[shape_key_].thread_instructions;
  launch_key_ = shape_key_ + arguments_key(config_.parameters, device.memory_, work);
  checks_races_ = !may_skip_races();
}

LaunchChecks::~LaunchChecks() = default;

bool LaunchChecks::may_skip_races() const {
  const auto known = device_.histories_.find(launch_key_);
  if (device_.level_ == record::Checks::kFull || known == device_.histories_.end()) return false;
  const uint64_t clean = known->second.clean_in_a_row;
  return clean >= kCleanLaunchesBeforeSkipping && clean % kLongestSkip != 0;
}

/// A launch whose work follows its data never counts as a repeat.
void LaunchChecks::note_outcome(const record::Execution& execution) {
  const uint64_t work = execution.totals.thread_instructions;
  device_.shapes_[shape_key_].thread_instructions = work;
  const auto is_conflict = [](const record::Race& race) { return race.kind == record::RaceKind::kConflict; };
  if (work < kFewestThreadInstructionsToSkip ||
      std::any_of(execution.races.begin(), execution.races.end(), is_conflict)) {
    device_.histories_.erase(launch_key_);
    return;
  }
  if (device_.histories_.size() >= kMostHistories) device_.histories_.clear();
  DeviceChecks::History& history = device_.histories_[launch_key_];
  if (std::exchange(history.thread_instructions, work) != work) history.clean_in_a_row = 0;
  if (checks_races_ || history.clean_in_a_row > 0) ++history.clean_in_a_row;
}

void LaunchChecks::add_observers(std::vector<sim::Observer*>& observers) {
  ThreadChecks& checks = *threads_.emplace_back(new ThreadChecks{
      {kernel_, device_.memory_, config_.block}, {kernel_, config_.block}, AbortLog(kernel_), MaskLog(kernel_)});
  observers.insert(observers.end(), {&checks.faults, &checks.barriers, &checks.aborts, &checks.masks});
  if (kernel_.program->calls_malloc) observers.push_back(&checks.heap.emplace(kernel_, config_));
  if (checks_races_ && !races_)
    races_.emplace(kernel_, device_.memory_, config_.grid, config_.block, config_.parameters, has_several_threads_);
  // The race check comes first, as it locks what an access touches.
  if (races_) observers.push_back(&races_->add_observer());
  if (device_.definedness_) observers.push_back(&checks.values.emplace(kernel_, *device_.definedness_, order_));
  // Under -G each accumulator goes through memory right after its wgmma, and ptxas waits for that.
  if (device_.definedness_ && kernel_.program->has_warpgroup_products &&
      !kernel_.program->functions.front().module->is_debug) {
    observers.push_back(&checks.accumulators.emplace(kernel_));
  }
}

std::optional<record::FaultKind> LaunchChecks::fatal_fault() const { return threads_.front()->faults.fatal_kind(); }

std::vector<uint64_t> LaunchChecks::collect(const sim::ExecutionCounts& counts, record::Execution& execution) {
  ThreadChecks& all = *threads_.front();
  for (size_t index = 1; index < threads_.size(); ++index) {
    const ThreadChecks& other = *threads_[index];
    all.faults.add(other.faults);
    all.barriers.add(other.barriers);
    all.aborts.add(other.aborts);
    all.masks.add(other.masks);
    if (all.values) all.values->add(*other.values);
    if (all.accumulators) all.accumulators->add(*other.accumulators);
  }
  execution.faults = all.faults.faults();
  execution.divergent_barriers = all.barriers.barriers(counts);
  execution.aborts = all.aborts.aborts();
  execution.bad_masks = all.masks.masks();
  if (all.heap) execution.heap_overflow = all.heap->overflow(device_.memory_, heap_bytes_at_start_);
  if (all.accumulators) execution.early_reads = all.accumulators->reads();
  execution.races_checked = races_.has_value();
  if (races_) execution.races = races_->races();
  if (!all.values) return {};
  execution.values_checked = true;
  execution.undefined_uses = all.values->take_uses();
  return all.values->highest_stores();
}

void LaunchChecks::finish(std::span<const uint64_t> highest_stores, uint64_t longest_warp_instructions,
                          record::Execution& execution) {
  races_.reset();
  if (!execution.values_checked) return;
  execution.races_checked = checks_races_;
  if (!checks_races_) execution.races.clear();
  note_outcome(execution);
  probe(highest_stores, longest_warp_instructions, execution);
}

bool LaunchChecks::has_huge_argument() const {
  for (size_t at = 0; at + sizeof(uint64_t) <= config_.parameters.size(); at += sizeof(uint64_t)) {
    const auto pointer = value_at<uint64_t>(&config_.parameters[at]);
    if (device_.memory_.is_device_address(pointer) && device_.memory_.find(pointer).bytes > INT32_MAX) return true;
  }
  return false;
}

void LaunchChecks::probe(std::span<const uint64_t> stores, uint64_t longest_warp_instructions,
                         record::Execution& execution) {
  const bool is_early = device_.shapes_[shape_key_].probes++ < kProbesOfAShape;
  const ProbedLaunch launch{kernel_, config_, device_.memory_, longest_warp_instructions};
  if ((!is_early && execution.faults.empty()) || !can_probe(launch)) return;

  // An unsigned index that wraps stays in bounds, but only in a huge array, and then the last block has the greatest.
  std::vector<Dim3> suspects;
  for (const record::Fault& fault : execution.faults) {
    const bool is_new = std::find(suspects.begin(), suspects.end(), fault.block) == suspects.end();
    if (fault.space == record::Space::kGlobal && is_new && suspects.size() < kMostProbedFaults)
      suspects.push_back(fault.block);
  }
  if (suspects.empty() && has_huge_argument()) suspects.push_back(config_.grid.position(config_.grid.count() - 1));
  for (const Dim3& block : suspects) {
    const std::vector<record::IndexOverflow> found = find_index_overflows(launch, block);
    execution.index_overflows.insert(execution.index_overflows.end(), found.begin(), found.end());
  }

  const bool has_output = std::any_of(stores.begin(), stores.end(), [](uint64_t address) { return address != 0; });
  if (has_output && execution.faults.empty() && execution.aborts.empty() && config_.sampled_blocks == 0) {
    find_missed_output(launch, stores, execution.totals.global_load_requests > 0, order_, *device_.definedness_, pool_);
  }
}

}  // namespace warpwhy::observe
