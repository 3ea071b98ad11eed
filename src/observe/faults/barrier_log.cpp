#include "observe/faults/barrier_log.h"

#include <algorithm>
#include <bit>

#include "observe/flow.h"

namespace warpwhy::observe {
namespace {

/// `barrier.sync`, as cooperative groups use it, may be reached from different places.
bool must_be_reached_together(const ptx::Instruction& barrier) {
  return barrier.opcode == "bar" || barrier.has("aligned");
}

/// The first instruction from `segment` on that another thread could notice.
std::optional<uint32_t> first_effect(const sim::Program& program, uint32_t segment) {
  std::vector<uint32_t> ahead = segments_between(program, segment, kNoSegment);
  std::sort(ahead.begin(), ahead.end());
  ahead.insert(ahead.begin(), segment);
  for (const uint32_t index : ahead) {
    const sim::Segment& next = program.segments[index];
    for (uint32_t at = next.first_instruction; at < next.first_instruction + next.instruction_count; ++at) {
      const sim::Work work = program.instructions[at].work;
      if (work == sim::Work::kStore || work == sim::Work::kAtomic || work == sim::Work::kCall) return at;
    }
  }
  return std::nullopt;
}

}  // namespace

void BarrierLog::on_barrier_opening(const sim::Block& block, uint32_t barrier) {
  if (block.barriers[barrier].expected_warps != 0) return;
  const PaddedVector<sim::Path>& first = block.warps.front().paths;
  int absent = threads_;
  for (const sim::Warp& warp : block.warps) {
    if (first.empty() || warp.paths.empty() || warp.paths.front().end != first.front().end) break;
    absent -= sim::count_lanes(warp.paths.front().lanes);
  }
  if (absent != 0) record_divergent(block, barrier);
}

void BarrierLog::record_divergent(const sim::Block& block, uint32_t barrier) {
  const sim::Path* first = nullptr;
  Entry entry{.block = block.index, .barrier = {.block = block.position}};
  record::DivergentBarrier& found = entry.barrier;
  for (const sim::Warp& warp : block.warps) {
    for (const sim::Path& path : warp.paths) {
      if (path.state != sim::Path::State::kAtBarrier || path.barrier != barrier) continue;
      if (!must_be_reached_together(*kernel_.program->instructions[path.end->instruction].syntax)) return;
      if (first == nullptr) first = &path;
      if (path.end != first->end && found.elsewhere == 0) {
        found.other_source = kernel_.sources.source_of(path.end->instruction);
      }
      (path.end == first->end ? found.arrived : found.elsewhere) += std::popcount(path.lanes);
    }
  }
  if (first == nullptr || found.arrived == threads_) return;
  found.exited = threads_ - found.arrived - found.elsewhere;
  found.source = kernel_.sources.source_of(first->end->instruction);
  entry.segment = first->segment;
  keep(kernel_.sources.line_of(first->end->instruction), entry);
}

/// Threads at different barriers are graver than threads that have left. Otherwise the first block's counts.
void BarrierLog::keep(uint32_t line, const Entry& entry) {
  const auto rank = [](const Entry& of) { return std::pair(of.barrier.elsewhere == 0, of.block); };
  const auto [kept, is_new] = entries_.try_emplace(line, entry);
  if (!is_new && rank(entry) < rank(kept->second)) kept->second = entry;
}

void BarrierLog::add(const BarrierLog& other) {
  for (const auto& [line, entry] : other.entries_) keep(line, entry);
}

/// Threads that were missing either returned early, or went round the barrier and on with their work. It is the
/// latter only if every branch that led some threads past the barrier is followed by work that all of them do.
record::SourceLine BarrierLog::where_others_go_on(uint32_t segment, const sim::ExecutionCounts& counts) const {
  const sim::Program& program = *kernel_.program;
  if (program.instructions[program.segments[segment].last_instruction()].function != 0) return {};
  record::SourceLine onward;
  for (uint32_t branch = 0; branch < program.functions.front().segment_count; ++branch) {
    const sim::SegmentCount& count = counts.segments[branch];
    if (count.taken_lanes == 0 || count.taken_lanes == count.lanes) continue;
    const uint32_t meeting_point = kernel_.meeting_points[branch];
    const std::vector<uint32_t> inside = segments_between(program, branch, meeting_point);
    if (std::find(inside.begin(), inside.end(), segment) == inside.end()) continue;
    const std::optional<uint32_t> effect =
        meeting_point == kNoSegment ? std::nullopt : first_effect(program, meeting_point);
    if (!effect) return {};
    onward = kernel_.sources.source_of(*effect);
  }
  return onward;
}

std::vector<record::DivergentBarrier> BarrierLog::barriers(const sim::ExecutionCounts& counts) const {
  std::vector<record::DivergentBarrier> all;
  for (const auto& [line, entry] : entries_) {
    record::DivergentBarrier& barrier = all.emplace_back(entry.barrier);
    if (barrier.elsewhere == 0) barrier.other_source = where_others_go_on(entry.segment, counts);
  }
  return all;
}

}  // namespace warpwhy::observe
