// From a warp's addresses to the host's bytes. Every access is checked, and announced to the observers, here.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sim/exec/core.h"
#include "sim/exec/patterns.h"

namespace warpwhy::sim {

/// The usual access: it has the site's pattern, and its region and phase are known from before. Counts it, and returns
/// where its base is on the host; or does nothing and returns null. Shared memory has 32-bit addresses.
/// jit/repeat_check.cpp does the same for a word.
template <class Address, AccessKind Kind>
std::byte* locate_repeat(const Step& step, uint64_t base) {
  SiteCache& cache = step.warp->sites[step.op->site];
  const uint32_t phase = base % SiteCache::kPhases;
  if (base - cache.first_base >= cache.base_count || ((cache.announced_phases >> phase) & 1) == 0 ||
      (cache.watch & step.warp->watch) != 0) [[unlikely]] {
    return nullptr;
  }
  if constexpr (sizeof(Address) == 8) {
    if (cache.visit_count == SiteCache::kMostVisits) [[unlikely]]
      return nullptr;
    cache.add_visit(*step.warp, base);
  } else if constexpr (Kind == AccessKind::kLoad) {
    SharedLoadLog& log = *step.warp->shared_loads;
    if (!log.has_room()) [[unlikely]]
      return nullptr;
    log.add(step.op->site, step.warp->index, base);
  }
  ++cache.repeats[phase];
  return sizeof(Address) == 4 ? step.warp->shared.at(base) : cache.data + (base - cache.first_base);
}

/// Brings the site's pattern up to date, and returns the first active lane's address.
template <class Isa, class Address>
Address update_pattern(Warp& warp, uint32_t site, const Address* addresses, Mask mask, uint32_t bytes) {
  Pattern& pattern = warp.sites[site].pattern;
  const Address first = addresses[std::countr_zero(mask)];
  // One lane is enough to show that a gather is no repeat.
  const bool is_astray =
      mask == kAllLanes && addresses[1] - first != static_cast<Address>(offsets_for<Address>(pattern)[1]);
  if (is_astray || pattern.bytes != bytes || !repeats<Isa>(pattern, addresses, first, mask)) {
    warp.core->report_repeats(site);
    learn(Isa{}, pattern, addresses, mask, bytes);
  }
  return first;
}

/// The same for the addresses in `slot`, with the op's offset.
template <class Isa, class Address>
uint64_t read_addresses(const Step& step, int slot, uint32_t bytes) {
  const Address first = update_pattern<Isa>(*step.warp, step.op->site, step.in<Address>(slot), step.mask, bytes);
  return static_cast<Address>(first + step.op->offset);
}

/// Tells the observers of a request with the site's pattern, or counts it as a repeat.
void announce(Warp& warp, uint32_t site, Space space, uint64_t base);

/// Where `base` is on the host, if the site's whole pattern is aligned and lies in one region of global or shared
/// memory. Otherwise null, and nothing has been announced.
std::byte* locate(Warp& warp, uint32_t site, uint64_t base);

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

/// The same for the lanes in `mask`, by the quicker way where that is open. `addresses` are in the site's space.
LanePointers locate_each(Warp& warp, uint32_t site, const uint64_t* addresses, Mask mask, uint32_t bytes);

/// The rows of local memory at `base`, if all active lanes name that same valid place; otherwise null.
Row* locate_local_rows(Warp& warp, uint32_t site, uint64_t base);

/// Copies `bytes` from a generic address, as one lane sees it. False if they are not there. Not announced.
bool peek(Warp& warp, int lane, uint64_t address, void* into, uint32_t bytes);
/// The same for a printf, whose reads of its arguments are announced to those that single-step the warp.
bool peek_to_print(const Step& step, int lane, uint64_t address, void* into, uint32_t bytes);

}  // namespace warpwhy::sim
