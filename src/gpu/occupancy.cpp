#include "gpu/occupancy.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace warpwhy::gpu {
namespace {

constexpr int64_t kUnlimited = std::numeric_limits<int>::max();

int64_t round_up_to(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

int64_t warps_of(const BlockNeeds& needs) { return round_up_to(needs.threads, kWarpSize) / kWarpSize; }

int64_t blocks_by_warps(const Limits& limits, const BlockNeeds& needs) {
  return needs.threads > limits.threads_per_block ? 0 : limits.threads_per_sm / kWarpSize / warps_of(needs);
}

int64_t blocks_by_registers(const Gpu& gpu, const BlockNeeds& needs) {
  const Limits& limits = gpu.limits;
  if (needs.registers_per_thread <= 0) return kUnlimited;
  if (needs.registers_per_thread > limits.registers_per_thread) return 0;
  if (gpu.major == 1) {  // It hands out registers to whole blocks, and to pairs of warps.
    const int64_t wanted = round_up_to(warps_of(needs), 2) * kWarpSize * needs.registers_per_thread;
    return limits.registers_per_sm / round_up_to(wanted, limits.register_allocation_unit);
  }
  const int64_t per_warp =
      round_up_to(int64_t{needs.registers_per_thread} * kWarpSize, limits.register_allocation_unit);

  // A block is admitted as if each partition held as many of its warps as the fullest. Capability 6.0 has two
  // partitions, but refuses what the four of its siblings could not hold.
  const int admitting_partitions = gpu.capability() == 60 ? 4 : limits.register_partitions;
  if (round_up_to(warps_of(needs), admitting_partitions) > limits.registers_per_block / per_warp) return 0;

  const int64_t warps_per_partition = limits.registers_per_sm / limits.register_partitions / per_warp;
  return warps_per_partition * limits.register_partitions / warps_of(needs);
}

/// The smallest setting that honours the preference and holds one block.
int64_t shared_bytes_of_sm(const Limits& limits, int carveout_percent, int64_t block_bytes) {
  if (carveout_percent < 0) return limits.shared_per_sm;
  const int64_t wanted = std::max(block_bytes, int64_t{carveout_percent} * limits.shared_per_sm / 100);
  const auto found = std::lower_bound(limits.shared_carveouts.begin(), limits.shared_carveouts.end(), wanted);
  return found == limits.shared_carveouts.end() ? limits.shared_per_sm : *found;
}

int64_t blocks_by_shared_memory(const Limits& limits, const BlockNeeds& needs) {
  const int64_t reserved = limits.shared_reserved_per_block;
  const int64_t bytes = round_up_to(needs.shared_bytes + reserved, limits.shared_allocation_unit);
  if (bytes <= 0) return kUnlimited;
  if (bytes > std::max(limits.shared_per_block, limits.shared_per_block_optin) + reserved) return 0;
  return shared_bytes_of_sm(limits, needs.carveout_percent, bytes) / bytes;
}

std::array<std::pair<Resource, int64_t>, 4> room_for_blocks(const Gpu& gpu, const BlockNeeds& needs) {
  return {{
      {Resource::kWarps, blocks_by_warps(gpu.limits, needs)},
      {Resource::kBlocks, gpu.limits.blocks_per_sm},
      {Resource::kRegisters, blocks_by_registers(gpu, needs)},
      {Resource::kSharedMemory, blocks_by_shared_memory(gpu.limits, needs)},
  }};
}

}  // namespace

std::optional<int> blocks_allowed_by(const Gpu& gpu, const BlockNeeds& needs, Resource resource) {
  const int64_t blocks = room_for_blocks(gpu, needs).at(static_cast<size_t>(resource)).second;
  return blocks == kUnlimited ? std::nullopt : std::optional<int>(blocks);
}

Occupancy occupancy(const Gpu& gpu, const BlockNeeds& needs) {
  const int warp_slots = gpu.limits.threads_per_sm / kWarpSize;
  if (needs.threads <= 0 || warp_slots == 0) return {};

  const auto room = room_for_blocks(gpu, needs);
  int64_t blocks = kUnlimited;
  for (const auto& entry : room) blocks = std::min(blocks, entry.second);

  Occupancy result;
  result.blocks_per_sm = static_cast<int>(blocks);
  result.warps_per_sm = static_cast<int>(blocks * warps_of(needs));
  result.fraction = static_cast<double>(result.warps_per_sm) / warp_slots;
  for (const auto& entry : room) {
    if (entry.second == blocks) result.limited_by.push_back(entry.first);
  }
  return result;
}

std::string_view resource_name(Resource resource) {
  constexpr std::array<std::string_view, 4> kNames = {"warps", "blocks", "registers", "shared_memory"};
  return kNames.at(static_cast<size_t>(resource));
}

int sms_for_clusters(const Gpu& gpu, int cluster_blocks) {
  if (cluster_blocks <= 2) return gpu.sm_count;
  const auto usable = static_cast<int>(gpu.sm_count * std::min(gpu.timing.cluster_sm_share, 1.0));
  return std::max(usable / cluster_blocks, 1) * cluster_blocks;
}

}  // namespace warpwhy::gpu
