#include "observe/trace/failed_waits.h"

#include <algorithm>
#include <optional>
#include <span>

namespace warpwhy::observe {
namespace {

/// The segment that follows, if this one tests an mbarrier and repeats itself until that passes.
std::optional<uint32_t> after_wait(const sim::Program& program, uint32_t index) {
  const sim::Segment& segment = program.segments[index];
  const auto is_test = [](const sim::Instruction& one) { return one.syntax->has_any({"try_wait", "test_wait"}); };
  if (segment.exit != sim::Exit::kBranch ||
      std::ranges::none_of(
          std::span(program.instructions).subspan(segment.first_instruction, segment.instruction_count), is_test)) {
    return std::nullopt;
  }
  const auto leads_back = [&](uint32_t target) {
    const sim::Segment& way = program.segments[target];
    return target == index || (way.exit == sim::Exit::kJump && way.next == index && way.instruction_count <= 1);
  };
  if (leads_back(segment.taken)) return segment.next;
  return leads_back(segment.next) ? std::optional(segment.taken) : std::nullopt;
}

uint64_t longest_sampled_warp(const sim::Program& program, const record::LaunchTrace& launch) {
  uint64_t longest = 0;
  for (const record::BlockTrace& block : launch.sampled_blocks) {
    for (const record::WarpTrace& warp : block.warps) {
      uint64_t length = 0;
      for (size_t segment = 0; segment < warp.segment_counts.size(); ++segment)
        length += uint64_t{warp.segment_counts[segment]} * program.segments[segment].instruction_count;
      longest = std::max(longest, length);
    }
  }
  return longest;
}

}  // namespace

void drop_failed_waits(const sim::Program& program, record::LaunchTrace& launch) {
  bool has_dropped = false;
  for (uint32_t wait = 0; program.has_bulk_copies && wait < launch.segments.size(); ++wait) {
    const std::optional<uint32_t> next = after_wait(program, wait);
    if (!next || launch.segments[*next].warps == 0 || launch.segments[*next].warps >= launch.segments[wait].warps)
      continue;
    has_dropped = true;
    launch.segments[wait].warps = launch.segments[*next].warps;
    launch.segments[wait].lanes = launch.segments[*next].lanes;
    for (record::BlockTrace& block : launch.sampled_blocks) {
      for (record::WarpTrace& warp : block.warps)
        warp.segment_counts[wait] = std::min(warp.segment_counts[wait], warp.segment_counts[*next]);
    }
  }
  if (has_dropped) launch.longest_warp_instructions = longest_sampled_warp(program, launch);
}

}  // namespace warpwhy::observe
