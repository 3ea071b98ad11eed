#include "gpu/occupancy_changes.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace warpwhy::gpu {
namespace {

/// The largest value of one resource, from `least` to what it is now, that gives more than `warps`.
std::optional<BlockNeeds> with_less(const Gpu& gpu, BlockNeeds needs, int BlockNeeds::*resource, int least, int warps) {
  int64_t too_much = int64_t{needs.*resource} + 1;
  int64_t enough = std::min(least, needs.*resource);
  const auto helps = [&](int64_t value) {
    needs.*resource = static_cast<int>(value);
    return occupancy(gpu, needs).warps_per_sm > warps;
  };
  if (!helps(enough)) return std::nullopt;
  while (too_much - enough > 1) {
    const int64_t middle = (enough + too_much) / 2;
    (helps(middle) ? enough : too_much) = middle;
  }
  needs.*resource = static_cast<int>(enough);
  return needs;
}

std::optional<BlockNeeds> with_fewer_registers(const Gpu& gpu, const BlockNeeds& needs, int warps) {
  return with_less(gpu, needs, &BlockNeeds::registers_per_thread, 1, warps);
}

std::optional<BlockNeeds> with_less_shared(const Gpu& gpu, const BlockNeeds& needs, int warps) {
  return with_less(gpu, needs, &BlockNeeds::shared_bytes, 0, warps);
}

std::optional<BlockNeeds> with_less_of_both(const Gpu& gpu, const BlockNeeds& needs, int warps) {
  BlockNeeds without_shared = needs;
  without_shared.shared_bytes = 0;
  std::optional<BlockNeeds> lean = with_fewer_registers(gpu, without_shared, warps);
  if (!lean) return std::nullopt;
  lean->shared_bytes = needs.shared_bytes;
  return with_less_shared(gpu, *lean, warps);
}

std::optional<BlockNeeds> with_other_size(const Gpu& gpu, const BlockNeeds& needs, int warps) {
  std::optional<OccupancyChange> best;
  const auto rank = [&needs](const OccupancyChange& change) {
    return std::pair(std::abs(change.needs.threads - needs.threads), -change.result.warps_per_sm);
  };
  for (const OccupancyChange& change : by_block_size(gpu, needs)) {
    if (change.result.warps_per_sm > warps && (!best || rank(change) < rank(*best))) best = change;
  }
  return best ? std::optional(best->needs) : std::nullopt;
}

double relative_change(const BlockNeeds& from, const BlockNeeds& to) {
  const auto part = [](double old_value, double new_value) {
    return std::abs(new_value - old_value) / std::max(old_value, 1.0);
  };
  return part(from.threads, to.threads) + part(from.registers_per_thread, to.registers_per_thread) +
         part(from.shared_bytes, to.shared_bytes);
}

}  // namespace

std::vector<OccupancyChange> nearest_improvements(const Gpu& gpu, const BlockNeeds& needs) {
  const int warps = occupancy(gpu, needs).warps_per_sm;
  std::vector<OccupancyChange> changes;
  const auto add = [&](const std::optional<BlockNeeds>& changed) {
    if (changed) changes.push_back({*changed, occupancy(gpu, *changed)});
  };
  add(with_fewer_registers(gpu, needs, warps));
  add(with_less_shared(gpu, needs, warps));
  if (changes.empty()) add(with_less_of_both(gpu, needs, warps));
  add(with_other_size(gpu, needs, warps));
  std::stable_sort(changes.begin(), changes.end(), [&needs](const OccupancyChange& a, const OccupancyChange& b) {
    return relative_change(needs, a.needs) < relative_change(needs, b.needs);
  });
  return changes;
}

std::vector<OccupancyChange> by_block_size(const Gpu& gpu, const BlockNeeds& needs) {
  std::vector<OccupancyChange> points;
  BlockNeeds sized = needs;
  for (int warps = 1; warps <= gpu.limits.threads_per_block / kWarpSize; ++warps) {
    sized.threads = warps * kWarpSize;
    points.push_back({sized, occupancy(gpu, sized)});
  }
  return points;
}

}  // namespace warpwhy::gpu
