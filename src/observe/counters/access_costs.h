// What one warp's request costs the memory system, as Nsight Compute counts it.
#pragma once

#include <cstdint>

#include "gpu/gpu.h"
#include "sim/pattern.h"

namespace warpwhy::observe {

using gpu::kLineBytes;
using gpu::kSectorBytes;

struct Cost {
  uint8_t actual = 0, ideal = 0;
};

/// A request: each active lane accesses `bytes` at `base` plus its offset.
struct Request {
  const sim::Pattern& pattern;
  uint64_t base;
  uint32_t bytes;
};

/// The lanes that are the first to touch their aligned block of `granule` bytes, a power of two.
sim::Mask first_in_each(const Request& request, uint32_t granule);
/// L2 serves a sector's atomics in turns, and each turn serves every address in it once. This is a lane of each turn.
sim::Mask first_in_each_turn(const Request& request);

/// The sectors touched, and those that the same bytes would fill.
Cost global_sectors(const Request& request);
/// Local memory is interleaved, so that the lanes' copies of one word fill a line.
Cost local_sectors(const Request& request);
/// What lanes at the same address do in the banks.
enum class SameAddress : uint8_t {
  kTakeTurns,  ///< As atomics do.
  kShareWord,  ///< As stores do, and loads from L1.
  kPairUp,     ///< Loads from shared memory also need only half the passes, if all lanes pair up.
};

/// Passes through the 32 banks.
Cost shared_wavefronts(const Request& request, SameAddress same);
/// The constant cache serves one address at a time.
Cost constant_addresses(const Request& request);

}  // namespace warpwhy::observe
