#include "observe/trace/trace_observer.h"

#include <algorithm>

#include "observe/trace/divergence.h"
#include "observe/trace/failed_waits.h"
#include "sim/exec/observers.h"
#include "sim/exec/warp.h"

namespace warpwhy::observe {
namespace {

constexpr uint64_t kMostSteppedInstructions = 5'000;
/// Over more waves than these, the SMs' shares of long and short blocks even out.
constexpr uint64_t kMostUnevenWaves = 16;

}  // namespace

TraceObserver::TraceObserver(const PreparedKernel& kernel, const record::LaunchShape& shape, const gpu::Timing& timing,
                             Sample& sample)
    : Observer({sim::Topic::kRequests, sim::Topic::kVisits,
                kernel.program->has_bulk_copies ? sim::Topic::kOrder : sim::Topic::kVisits,
                kernel.has_matches ? sim::Topic::kCollectives : sim::Topic::kVisits}),
      kernel_(kernel),
      shape_(shape),
      sample_(sample),
      footprint_(shape),
      hot_spots_(timing),
      copy_waits_(*kernel.program),
      block_lengths_(shape.blocks_on_busiest_sm() <= kMostUnevenWaves * shape.blocks_per_sm ? shape.blocks : 0) {}

bool TraceObserver::on_block_start(const sim::Block& block) {
  copy_waits_.on_block_start(block);
  const record::BlockTrace* trace = sample_.find(block.index);
  if (trace != nullptr && kernel_.has_slow_paths && sample_.is_among_few(*trace))
    single_step(block.warps[block.index % block.warps.size()], *this, true);
  return trace != nullptr;
}

void TraceObserver::on_op_done(const sim::Step& step, const sim::Operands& operands) {
  if (has_slow_path(kernel_.program->instructions[step.op->instruction])) slow_paths_.count(step, operands);
}

void TraceObserver::on_collective(const sim::Step& step) {
  if (is_match_any(kernel_.program->instructions[step.op->instruction]) &&
      sample_.find(step.warp->block->index) != nullptr)
    matches_.count(step);
}

void TraceObserver::on_block_end(const sim::Block& block) {
  uint64_t longest = 0, all = 0;
  for (const sim::Warp& warp : block.warps) {
    longest = std::max(longest, warp.instructions);
    all += warp.instructions;
  }
  note_warp(longest, block.index);
  if (block.index < block_lengths_.size()) block_lengths_[block.index] += all;
}

bool TraceObserver::on_segment(const sim::Warp& warp, uint32_t segment, sim::Mask /*lanes*/) {
  record::BlockTrace* trace = sample_.find(warp.block->index);
  if (warp.steppers != 0 && warp.instructions > kMostSteppedInstructions) single_step(warp, *this, false);
  return trace != nullptr && sample_.enter(*trace, warp, segment, kernel_.program->segments[segment].instruction_count);
}

void TraceObserver::on_request(const sim::Access& access) {
  const auto& [warp, site, space, base, pattern, remote] = access;
  if (remote != nullptr) remote_uses_.count(access);
  if (warp.block->tracers == 0) return;
  const bool is_shared = space == sim::Space::kShared;
  if (is_shared && !kernel_.machine_code.merges[site].is_retried) return;
  record::BlockTrace* trace = sample_.find(warp.block->index);
  if (trace == nullptr || !sample_.is_recording(*trace, warp.index)) return;
  if (is_shared) return shared_hot_spots_.count(access);
  if (space == sim::Space::kTexture)
    texels_.count(access, *kernel_.program->instructions[kernel_.program->sites[site].instruction].syntax);
  add_request(*trace, warp.index, site, space, {pattern, base, pattern.bytes});
}

void TraceObserver::on_visits(uint32_t site, const sim::Pattern& pattern, std::span<const sim::Visit> visits) {
  const sim::AccessSite& access = kernel_.program->sites[site];
  const sim::AccessKind kind = access.kind;
  footprint_.add(site, kind, pattern, visits);
  if (access.is_async && kind == sim::AccessKind::kLoad) neighbours_.add(site, visits);
  if (kind != sim::AccessKind::kLoad)
    hot_spots_.add(site, kind, kernel_.machine_code.has_vote[access.instruction], pattern, visits);
}

void TraceObserver::add(TraceObserver& other) {
  hot_spots_.add(other.hot_spots_);
  shared_hot_spots_.add(other.shared_hot_spots_);
  copy_waits_.add(other.copy_waits_);
  remote_uses_.add(other.remote_uses_);
  neighbours_.add(other.neighbours_);
  slow_paths_.add(other.slow_paths_);
  matches_.add(other.matches_);
  texels_.add(other.texels_);
  std::ranges::transform(block_lengths_, other.block_lengths_, block_lengths_.begin(), std::plus<>());
  note_warp(other.longest_warp_instructions_, other.longest_warp_block_);
}

record::Trace TraceObserver::take_trace(const sim::ExecutionCounts& counts, const AccessTallies& accesses) {
  record::LaunchTrace launch{.shape = shape_,
                             .sampled_blocks = sample_.take_blocks(),
                             .longest_warp_instructions = longest_warp_instructions_,
                             .longest_warp_block = longest_warp_block_,
                             .has_work_queue = kernel_.has_work_queue,
                             .block_lengths = std::move(block_lengths_),
                             .slow_paths = slow_paths_.shares(),
                             .matches = matches_.means()};
  for (const sim::SegmentCount& count : counts.segments) launch.segments.push_back({count.warps, count.lanes});
  for (uint32_t site = 0; site < accesses.size(); ++site) {
    const auto* most = std::max_element(accesses[site].begin(), accesses[site].end(),
                                        [](const auto& a, const auto& b) { return a.requests < b.requests; });
    launch.sites.push_back({static_cast<record::Space>(most - accesses[site].begin()), most->requests, most->cost,
                            most->ideal, hot_spots_.atomic_sectors(site), hot_spots_.serialised_accesses(site),
                            copy_waits_.copies_of(site), copy_waits_.role_of(site),
                            remote_uses_.of(site, most->requests), neighbours_.share_of(site),
                            shared_hot_spots_.lanes_of(site), texels_.of(site)});
    const sim::AccessSite& access = kernel_.program->sites[site];
    if (access.kind == sim::AccessKind::kAtomic && launch.sites.back().space != record::Space::kGlobal)
      launch.slow_paths.push_back({access.instruction, 1});
  }
  add_divergence(kernel_, counts, launch);
  drop_failed_waits(*kernel_.program, launch);
  return {kernel_.shape, std::move(launch)};
}

void TraceObserver::take_footprint(record::LaunchTrace& launch) {
  launch.granules = footprint_.take_granules(longest_warp_instructions_);
  launch.granule_scale = footprint_.scale();
}

void TraceObserver::note_warp(uint64_t instructions, uint64_t block) {
  if (instructions < longest_warp_instructions_) return;
  longest_warp_block_ = instructions > longest_warp_instructions_ ? block : std::min(block, longest_warp_block_);
  longest_warp_instructions_ = instructions;
}

}  // namespace warpwhy::observe
