#include "observe/races/footprint.h"

#include <algorithm>

namespace warpwhy::observe {
namespace {

constexpr int kLanesInAGroup = 8;

}  // namespace

Footprint::Footprint(uint32_t warp, uint64_t base, const LaneOffsets& lanes, int size_bits)
    : warp_(warp), size_bits_(size_bits) {
  if (lanes.layout != sim::Pattern::Layout::kScattered) {
    add_groups(base, lanes);
  } else {
    add_lanes(base, lanes);
  }
}

void Footprint::add(uint64_t address, LineBytes bytes, int lane, int other_lane, uint32_t stride) {
  const auto offset = static_cast<uint32_t>(address % kShadowLineBytes);
  if (stride != 0) other_lane = lane = (lane - static_cast<int>(offset / stride)) & 31;
  pieces_[count_++] = {bytes << offset, address - offset, {warp_, lane, other_lane, stride}};
}

/// Each group of 8 lanes is contiguous, or each is at one address.
void Footprint::add_groups(uint64_t base, const LaneOffsets& lanes) {
  const bool steps = lanes.layout == sim::Pattern::Layout::kContiguous;
  for (int lane = 0, end = 0; lane < sim::kLanes; lane = end) {
    const int32_t first = lanes.offsets[lane];
    const auto continues = [&](int at) { return lanes.offsets[at] - first == (steps ? (at - lane) << size_bits_ : 0); };
    for (end = lane + kLanesInAGroup; end < sim::kLanes && continues(end);) end += kLanesInAGroup;
    if (!steps) {
      add(base + first, byte_mask(0, 1 << size_bits_), lane, end - 1, 0);
      continue;
    }
    for (uint64_t address = base + first; lane < end;) {
      const uint32_t bytes =
          std::min<uint32_t>((end - lane) << size_bits_, kShadowLineBytes - address % kShadowLineBytes);
      add(address, byte_mask(0, bytes), lane, lane, 1U << size_bits_);
      address += bytes;
      lane += static_cast<int>(bytes >> size_bits_);
    }
  }
}

/// Lanes join while they are at one address, or a whole number of elements apart, as in an array of structs.
void Footprint::add_lanes(uint64_t base, const LaneOffsets& lanes) {
  const LineBytes element = byte_mask(0, 1 << size_bits_);
  for (sim::Mask rest = lanes.mask; rest != 0;) {
    const int lane = std::countr_zero(rest);
    const uint64_t address = base + lanes.offsets[lane];
    const auto room = static_cast<int32_t>(kShadowLineBytes - address % kShadowLineBytes);
    LineBytes bytes = element;
    int other_lane = lane;
    int32_t stride = 0;
    for (rest &= rest - 1; rest != 0; rest &= rest - 1) {
      const int next = std::countr_zero(rest);
      const int32_t distance = lanes.offsets[next] - lanes.offsets[lane];
      if (distance == 0 && stride == 0) {
        other_lane = next;
        continue;
      }
      if (distance <= 0 || distance >= room || other_lane != lane) break;
      if (stride == 0 && distance % ((next - lane) << size_bits_) == 0) stride = distance / (next - lane);
      if (distance != (next - lane) * stride) break;
      bytes |= element << distance;
    }
    add(address, bytes, lane, other_lane, stride);
  }
}

}  // namespace warpwhy::observe
