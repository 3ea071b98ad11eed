#include "observe/trace/sample.h"

#include <algorithm>
#include <bit>

#include "sim/exec/warp.h"
#include "sim/lanewise.h"

namespace warpwhy::observe {
namespace {

using record::BlockTrace;
using record::WarpTrace;

constexpr uint64_t kRecordedInstructions = 1 << 19;
/// A warp that makes few requests is recorded for up to so many horizons, until it has touched its share of lines.
constexpr uint64_t kMostHorizons = 8, kInstructionsForALine = 4;
constexpr uint64_t kFewestLaterTrips = 4;
constexpr uint64_t kMostGroups = 4;

void add_sector(WarpTrace& warp, size_t first, uint64_t line, uint32_t sector) {
  for (size_t at = warp.lines.size(); at-- > first;) {
    if (warp.lines[at].line() != line) continue;
    warp.lines[at].bits |= 1U << sector;
    return;
  }
  warp.lines.push_back({line << 4 | 1U << sector});
}

uint8_t direction_changes(const sim::Pattern& pattern) {
  const auto rises = [&](int to) { return pattern.wide_offsets[to] > pattern.wide_offsets[to - 1]; };
  uint8_t changes = 0;
  for (int lane = 2; lane < sim::kLanes; ++lane) changes += static_cast<uint8_t>(rises(lane) != rises(lane - 1));
  return changes;
}

}  // namespace

Sample::Sample(const record::LaunchShape& shape, size_t segments, bool has_work_queue) {
  // Blocks go to the SMs in turn, so those that share one lie `sm_count` apart.
  const uint64_t together = shape.resident_blocks();
  const uint64_t waves = shape.blocks_on_busiest_sm() / together;
  const uint64_t groups = std::clamp<uint64_t>(shape.blocks / (16 * together), 1, kMostGroups);
  for (uint32_t group = 0; group < groups; ++group) {
    const uint64_t wave = waves * (2 * group + 1) / (2 * groups);
    const uint64_t sm = std::min<uint64_t>(shape.sm_count, shape.blocks) * (5 * group + 2) / (5 * groups + 1);
    for (uint64_t turn = wave * together; turn < (wave + 1) * together; ++turn) {
      const uint64_t index = turn * shape.sm_count + sm;
      if (index < shape.blocks) blocks_.push_back({index, group});
    }
  }
  if (has_work_queue) blocks_.assign(1, {});  // The first block does all the work.
  std::sort(blocks_.begin(), blocks_.end(), [](const BlockTrace& a, const BlockTrace& b) { return a.index < b.index; });
  for (BlockTrace& block : blocks_) block.warps.assign(shape.warps_per_block, {std::vector<uint32_t>(segments)});
  for (const BlockTrace& block : blocks_) has_remainder_.set(block.index % has_remainder_.size());
  horizon_ = kRecordedInstructions / (blocks_.size() * shape.warps_per_block);
  recordings_.assign(blocks_.size(), std::vector<Recording>(shape.warps_per_block));
}

bool Sample::enter(BlockTrace& block, const sim::Warp& warp, uint32_t segment, uint32_t length) {
  WarpTrace& trace = block.warps[warp.index];
  Recording& recording = recordings_[&block - blocks_.data()][warp.index];
  if (recording.was_seen.empty()) {
    const bool has_room = trace.lines.size() < horizon_ / kInstructionsForALine;
    if (warp.instructions > horizon_ * (has_room ? kMostHorizons : 1))
      recording.was_seen.assign(trace.segment_counts.begin(), trace.segment_counts.end());
  }
  const uint64_t trip = ++trace.segment_counts[segment];
  // What follows a long loop has addresses of its own.
  recording.is_on = recording.was_seen.empty() ||
                    (!recording.was_seen[segment] && (trip <= kFewestLaterTrips || 4 * trip * length <= horizon_));
  return recording.is_on;
}

BlockTrace* Sample::find(uint64_t block) {
  if (!has_remainder_[block % has_remainder_.size()]) return nullptr;
  const auto found = std::partition_point(blocks_.begin(), blocks_.end(),
                                          [&](const BlockTrace& trace) { return trace.index < block; });
  return found != blocks_.end() && found->index == block ? &*found : nullptr;
}

void add_request(BlockTrace& block, uint32_t warp_index, uint32_t site, sim::Space space, const Request& request) {
  WarpTrace& warp = block.warps[warp_index];
  const size_t first = warp.lines.size();
  const sim::Pattern& pattern = request.pattern;
  const auto address = [&](int lane) { return request.base + pattern.wide_offsets[lane]; };
  Cost sectors;
  int bank_passes = 1;
  if (space == sim::Space::kLocal) {
    constexpr int kFrameBits = 20;
    const uint64_t own_lines = (uint64_t{1} << 59) | ((block.index * block.warps.size() + warp_index) << kFrameBits);
    sim::for_each_lane(pattern.mask, [&](int lane) {
      for (uint32_t done = 0; done < request.bytes; done += 4)
        add_sector(warp, first, own_lines + (address(lane) + done) / 4, lane / 8);
    });
    sectors = local_sectors(request);
    bank_passes = static_cast<int>((request.bytes + 3) / 4);
  } else {
    sim::for_each_lane(first_in_each(request, kSectorBytes), [&](int lane) {
      add_sector(warp, first, address(lane) / kLineBytes, address(lane) / kSectorBytes % 4);
    });
    sectors = global_sectors(request);
    // The cache's data lies in the same banks as shared memory.
    bank_passes = shared_wavefronts(request, SameAddress::kShareWord).actual;
  }
  const size_t lines = warp.lines.size() - first;
  const uint32_t used = std::min(std::popcount(pattern.mask) * request.bytes, sectors.ideal * kSectorBytes);
  warp.requests.push_back({.site = site,
                           .first_line = static_cast<uint32_t>(first),
                           .line_spacing = static_cast<uint16_t>(std::min<uint64_t>(pattern.span / lines, UINT16_MAX)),
                           .line_count = static_cast<uint8_t>(lines),
                           .direction_changes = lines > 1 ? direction_changes(pattern) : uint8_t{0},
                           .bank_passes = static_cast<uint8_t>(bank_passes),
                           .sector_bytes = static_cast<uint8_t>(used / sectors.actual),
                           .space = static_cast<record::Space>(space)});
}

}  // namespace warpwhy::observe
