// From a warp's addresses to the host's bytes. Every access is checked, and announced to the observer, here.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sim/exec/core.h"
#include "sim/exec/patterns.h"

namespace warpwhy::sim {

/// Brings the site's pattern up to date with the addresses in `slot`, and returns the first active lane's address.
template <class Isa, class Address>
uint64_t read_addresses(const Step& step, int slot, uint32_t bytes) {
  Pattern& pattern = step.warp->sites[step.op->site].pattern;
  const auto* addresses = step.in<Address>(slot);
  const Address first = addresses[std::countr_zero(step.mask)];
  if (!repeats(pattern, addresses, first, step.mask)) learn(Isa{}, pattern, addresses, step.mask, bytes);
  return static_cast<Address>(first + step.op->offset);
}

/// The part of `locate` for a region other than the one that the site used last.
std::byte* locate_elsewhere(Warp& warp, uint32_t site, uint64_t base);

/// Where `base` is on the host, if the whole pattern is aligned and lies in one region of global or shared memory.
/// Otherwise null, and nothing has been announced. Shared memory has 32-bit addresses.
template <class Address>
std::byte* locate(const Step& step, uint64_t base, uint32_t bytes) {
  Warp& warp = *step.warp;
  const SiteCache& cache = warp.sites[step.op->site];
  const Pattern& pattern = cache.pattern;
  constexpr bool kIsShared = sizeof(Address) == 4;
  const Region& region = kIsShared ? warp.shared : cache.region;
  if (((base | pattern.low_bits) & (bytes - 1)) != 0 || !pattern.is_compact) [[unlikely]]
    return nullptr;
  if (!region.holds(base + pattern.lowest, pattern.span)) [[unlikely]] {
    return kIsShared ? nullptr : locate_elsewhere(warp, step.op->site, base);
  }
  warp.observer->on_access(warp, step.op->site, kIsShared ? Space::kShared : cache.space, base, pattern);
  return region.at(base);
}

/// Each lane's bytes on the host, for the accesses that do not go a warp at a time.
struct LanePointers {
  std::array<std::byte*, kLanes> at;
  Mask valid = 0;
  Mask shared = 0;
  Mask local = 0;  ///< These lanes' words lie a Row apart.

  /// Aligned accesses of up to 16 bytes are indivisible, as lock-free code expects of a vector.
  void read(int lane, std::byte* into, uint32_t bytes) const;
  void write(int lane, const std::byte* from, uint32_t bytes) const;
};

/// For any mixture of spaces. Lanes at bad addresses are reported, and left out of `valid`.
LanePointers locate_lanes(Warp& warp, uint32_t site, uint64_t base);

/// The rows of local memory at `base`, if all active lanes name that same valid place; otherwise null.
Row* locate_local_rows(Warp& warp, uint32_t site, uint64_t base);

/// Copies `bytes` from a generic address, as one lane sees it. False if they are not there. Not announced.
bool peek(Warp& warp, int lane, uint64_t address, void* into, uint32_t bytes);

}  // namespace warpwhy::sim
