// The blocks of a cluster start together, run on one host thread, and keep their shared memory until all have ended.
//
// As on the card, a shared address that a kernel sees has its block's rank in the top byte. An access subtracts the
// running block's rank from that, so the executor finds zero there in a block's own addresses, and stays on the fast
// path. The addresses in this file are of that relative kind.
#pragma once

#include <cstdint>

#include "sim/address_spaces.h"
#include "sim/exec/warp.h"

namespace warpwhy::sim {

inline constexpr int kRankShift = 24;

/// A byte of a block's shared memory.
struct SharedPlace {
  Block* block;
  uint32_t address;
};

inline bool is_before_start(uint32_t address) { return (address >> (kRankShift - 1) & 1) != 0; }

/// An address that names no block of the cluster is left as it is, and so lies outside the block's own memory. So is
/// one a little before a block's start.
inline SharedPlace find_shared(Block& from, uint32_t address) {
  const uint32_t rank = static_cast<uint8_t>((address >> kRankShift) + from.rank),
                 offset = address % (1U << kRankShift);
  if (rank >= from.cluster.size() || is_before_start(address)) return {&from, address};
  return {from.cluster[rank], offset};
}

/// The address by which `from` reaches the same place in the block of that rank.
inline uint32_t map_shared(const Block& from, uint32_t address, uint32_t rank) {
  return (rank - from.rank) << kRankShift | address % (1U << kRankShift);
}

/// For a generic address as the kernel sees it. A little before the window is still meant for it.
inline uint64_t relative_address(uint64_t address, uint64_t rank_bits) {
  return in_window(address + kWindowBytes / 2, kSharedWindow) ? address - rank_bits : address;
}

void arrive_at_cluster_barrier(Warp& warp, Mask lanes);
/// Takes a path at the end of its segment.
void wait_at_cluster_barrier(Warp& warp, const Path& path, const Step& end);
/// Due after an arrival, and after threads have exited while others have arrived.
void open_cluster_barrier_if_complete(Block& block);

}  // namespace warpwhy::sim
