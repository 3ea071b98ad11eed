#include "sim/instructions/transfer.h"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "sim/exec/access.h"
#include "support/unaligned.h"

namespace warpwhy::sim {
namespace {

constexpr int kGroup = 8;
constexpr uint64_t kFarApart = 1 << 16;
constexpr size_t kMostBytesForALane = 32;

template <class T>
void load_lanes(const Step& step, const AccessSite& site, const LanePointers& pointers) {
  for_each_lane(step.mask, [&](int lane) {
    alignas(16) std::array<std::byte, kMostBytesForALane> bytes{};
    if ((pointers.valid & kLaneBit[lane]) != 0) pointers.read(lane, bytes.data(), site.bytes());
    for (int element = 0; element < site.elements; ++element) {
      step.out<LaneBits<T>>(element)[lane] = to_lane(value_at<T>(&bytes[element * sizeof(T)]));
    }
  });
}

template <class T>
void store_lanes(const Step& step, const AccessSite& site, const LanePointers& pointers) {
  for_each_lane(pointers.valid, [&](int lane) {
    alignas(16) std::array<std::byte, kMostBytesForALane> bytes;
    for (int element = 0; element < site.elements; ++element) {
      std::memcpy(&bytes[element * sizeof(T)], &step.in<LaneBits<T>>(element)[lane], sizeof(T));
    }
    pointers.write(lane, bytes.data(), site.bytes());
  });
}

template <class T>
void load_rows(const Step& step, const Row* rows) {
  for (uint32_t element = 0; element < step.op->flags; ++element, rows += sizeof(T) / 4) {
    write_lanes<T>(step, static_cast<int>(element), [=](int lane) {
      if constexpr (sizeof(T) == 8) return rows[0].lanes[lane] | uint64_t{rows[1].lanes[lane]} << 32;
      return T{rows[0].lanes[lane]};
    });
  }
}

template <class T>
void store_rows(const Step& step, Row* rows) {
  for (uint32_t element = 0; element < step.op->flags; ++element) {
    const T* values = step.in<T>(static_cast<int>(element));
    for (size_t shift = 0; shift < 8 * sizeof(T); shift += 32, ++rows) {
#pragma GCC ivdep
      for (int lane = 0; lane < kLanes; ++lane) {
        const auto word = static_cast<uint32_t>(values[lane] >> shift);
        rows->lanes[lane] ^= (rows->lanes[lane] ^ word) & lane_select<uint32_t>(step.mask, lane);
      }
    }
  }
}

/// Right for every access: local memory, mixed spaces, bad addresses and indivisible vectors.
template <class T, AccessKind Kind>
[[gnu::noinline]] void transfer_by_lane(Step step, uint64_t base) {
  if constexpr (sizeof(T) >= 4) {
    if (Row* rows = locate_local_rows(*step.warp, step.op->site, base)) {
      if constexpr (Kind == AccessKind::kLoad) return load_rows<T>(step, rows);
      return store_rows<T>(step, rows);
    }
  }
  const AccessSite& site = step.warp->core->grid.program.sites[step.op->site];
  const LanePointers pointers = locate_lanes(*step.warp, step.op->site, base);
  if constexpr (Kind == AccessKind::kLoad) {
    load_lanes<T>(step, site, pointers);
  } else {
    store_lanes<T>(step, site, pointers);
  }
}

template <class T>
void gather(const Step& step, int element, const std::byte* host, const int32_t* offsets) {
  auto* lanes = step.out<LaneBits<T>>(element);
  if (may_write_all_lanes(step)) {
    // Inactive lanes have the first active one's address, so reading them is safe.
#pragma GCC unroll 32
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = to_lane(value_at<T>(host + offsets[lane]));
  } else {
    for_each_lane(step.mask, [&](int lane) { lanes[lane] = to_lane(value_at<T>(host + offsets[lane])); });
  }
}

template <class T>
void scatter(const Step& step, int element, std::byte* host, const int32_t* offsets) {
  const auto* lanes = step.in<LaneBits<T>>(element);
  for_each_lane(step.mask, [&](int lane) { std::memcpy(host + offsets[lane], &lanes[lane], sizeof(T)); });
}

/// A whole warp's float4 or int4, on which tuned kernels live.
template <AccessKind Kind>
void transfer_quads(const Step& step, std::byte* host, const int32_t* offsets) {
  const auto row = [&](int element) { return step.slot<std::byte>(step.op->slots[element]); };
  const std::array rows{row(0), row(1), row(2), row(3)};
  for (int first = 0; first < kLanes; first += 4) {
    const auto of_lane = [&](int lane) { return host + offsets[first + lane]; };
    const auto of_element = [&](int element) { return rows[element] + first * sizeof(uint32_t); };
    Kind == AccessKind::kLoad ? Portable::transpose_four(of_lane, of_element)
                              : Portable::transpose_four(of_element, of_lane);
  }
}

/// Calls `visit(first_lane, offset)` for each group of 8 lanes.
template <class Address, class Visit>
void for_each_group(const Pattern& pattern, Visit visit) {
#pragma GCC unroll 4
  for (int first = 0; first < kLanes; first += kGroup) {
    visit(first, offsets_for<Address>(pattern)[first]);
  }
}

template <class Isa, class Offset>
void load_groups_in_pairs(uint32_t* lanes, const std::byte* host, const Offset* offsets, bool is_contiguous) {
#pragma GCC unroll 2
  for (int first = 0; first < kLanes; first += 2 * kGroup) {
    const std::byte *low = host + offsets[first], *high = host + offsets[first + kGroup];
    if (is_contiguous) {
      Isa::join_groups(lanes + first, low, high);
    } else {
      Isa::join_words(lanes + first, value_at<uint32_t>(low), value_at<uint32_t>(high));
    }
  }
}

template <class Isa, class T, class Address>
void load_one(const Step& step, const std::byte* host, const Pattern& pattern) {
  auto* lanes = step.out<LaneBits<T>>(0);
  if constexpr (Isa::kVectorLanes > kGroup && sizeof(T) == 4) {
    if (pattern.layout != Pattern::Layout::kScattered) {
      return load_groups_in_pairs<Isa>(lanes, host, offsets_for<Address>(pattern),
                                       pattern.layout == Pattern::Layout::kContiguous);
    }
  }
  if (pattern.layout == Pattern::Layout::kContiguous) {
    for_each_group<Address>(pattern, [=](int first, int64_t offset) {
      const T* values = reinterpret_cast<const T*>(host + offset);
#pragma GCC ivdep
      for (int lane = 0; lane < kGroup; ++lane) lanes[first + lane] = to_lane(values[lane]);
    });
  } else if (pattern.layout == Pattern::Layout::kBroadcast) {
    for_each_group<Address>(pattern, [=](int first, int64_t offset) {
      const auto value = to_lane(value_at<T>(host + offset));
      for (int lane = 0; lane < kGroup; ++lane) lanes[first + lane] = value;
    });
  } else {
    gather<T>(step, 0, host, pattern.offsets.data());
  }
}

template <class T, class Address>
void store_one(const Step& step, std::byte* host, const Pattern& pattern) {
  if (pattern.layout != Pattern::Layout::kContiguous) return scatter<T>(step, 0, host, pattern.offsets.data());
  const auto* lanes = step.in<LaneBits<T>>(0);
  for_each_group<Address>(pattern, [=](int first, int64_t offset) {
    T* values = reinterpret_cast<T*>(host + offset);
#pragma GCC ivdep
    for (int lane = 0; lane < kGroup; ++lane) values[lane] = static_cast<T>(lanes[first + lane]);
  });
}

/// A block of a 2D grid touches many rows, too many for the host's prefetcher. The next block or trip goes on along
/// each, or else the next warps go on down the columns.
void prefetch_neighbours(SiteCache& cache, const std::byte* host, bool is_store) {
  const int64_t step = host - std::exchange(cache.last_place, host);
  const int64_t down = std::abs(step) < SiteCache::kLongestPrefetchedRow ? SiteCache::kPrefetchedWarpsDown * step : 0;
  for (const std::byte* half : {host, host + cache.pattern.wide_offsets[kLanes / 2]}) {
    const std::byte* along = half + SiteCache::kPrefetchedAlong;
    is_store ? prefetch_to_write(along) : __builtin_prefetch(along, 0, 2);
    __builtin_prefetch(half + down, 0, 2);
  }
}

/// A gather's misses then pass while its pattern is worked out and announced. It mostly stays in its last region.
/// GCC drops a call of a function that only prefetches.
[[gnu::always_inline]] inline void prefetch_lanes(const SiteCache& cache, const uint64_t* addresses, uint64_t offset) {
  if (cache.pattern.span < kFarApart || !cache.region.holds(addresses[0] + offset, 1)) return;
  uint64_t shift = reinterpret_cast<uint64_t>(cache.region.data) - cache.region.address + offset;
  asm("" : "+r"(shift));  // Or GCC works it out again for each lane.
#pragma GCC unroll 32
  for (int lane = 0; lane < kLanes; ++lane)
    __builtin_prefetch(reinterpret_cast<const void*>(addresses[lane] + shift));  // NOLINT(*-int-to-ptr)
}

enum class Shape : uint8_t { kScalar, kVector, kByLane };

template <class T, class Address, AccessKind Kind, Shape How>
struct Transfer : AccessesMemory {
  template <class Isa>
  static bool try_shortcut(const Step& step) {
    const auto* addresses = step.in<Address>(element_count(step));
    SiteCache& cache = step.warp->sites[step.op->site];
    if (step.mask != kAllLanes || !repeats<Isa>(cache.pattern, addresses, addresses[0], kAllLanes)) [[unlikely]]
      return false;
    std::byte* host = locate_repeat<Address, Kind>(step, static_cast<Address>(addresses[0] + step.op->offset));
    if (host == nullptr) return false;
    if constexpr (sizeof(Address) == 8) prefetch_neighbours(cache, host, Kind == AccessKind::kStore);
    copy<Isa>(step, cache.pattern, host);
    return true;
  }

  template <class Isa>
  static void run(const Step& step) {
    if constexpr (sizeof(Address) == 8)
      prefetch_lanes(step.warp->sites[step.op->site], step.in<Address>(element_count(step)), step.op->offset);
    const uint64_t base = read_addresses<Isa, Address>(step, element_count(step), element_count(step) * sizeof(T));
    if constexpr (How == Shape::kByLane) return transfer_by_lane<T, Kind>(step, base);
    std::byte* host = step.mask == kAllLanes ? nullptr : locate_repeat<Address, Kind>(step, base);
    if (host == nullptr) host = locate(*step.warp, step.op->site, base);
    if (host == nullptr) return transfer_by_lane<T, Kind>(step, base);
    SiteCache& cache = step.warp->sites[step.op->site];
    // A pattern that has only just been learnt says nothing of the next warp's.
    if (sizeof(Address) == 8 && (cache.visit_count > 1 || cache.pattern.span < kFarApart))
      prefetch_neighbours(cache, host, Kind == AccessKind::kStore);
    copy<Isa>(step, cache.pattern, host);
  }

 private:
  static int element_count(const Step& step) { return How == Shape::kScalar ? 1 : static_cast<int>(step.op->flags); }

  template <class Isa>
  static void copy(const Step& step, const Pattern& pattern, std::byte* host) {
    if constexpr (How == Shape::kScalar && Kind == AccessKind::kLoad) {
      load_one<Isa, T, Address>(step, host, pattern);
    } else if constexpr (How == Shape::kScalar) {
      store_one<T, Address>(step, host, pattern);
    } else if (sizeof(T) == 4 && element_count(step) == 4 && step.mask == kAllLanes) {
      transfer_quads<Kind>(step, host, pattern.offsets.data());
    } else {
      for (int element = 0; element < element_count(step); ++element, host += sizeof(T)) {
        if constexpr (Kind == AccessKind::kLoad) {
          gather<T>(step, element, host, pattern.offsets.data());
        } else {
          scatter<T>(step, element, host, pattern.offsets.data());
        }
      }
    }
  }
};

template <class T, class Address, AccessKind Kind>
Handlers handlers_for_shape(const AccessSite& site) {
  const bool is_indivisible_vector = site.elements > 1 && site.ordering != Ordering::kWeak;
  if (site.space == ptx::StateSpace::kLocal || is_indivisible_vector) {
    return scalar_handlers<Transfer<T, Address, Kind, Shape::kByLane>>();
  }
  if (site.elements > 1) return vector_handlers<Transfer<T, Address, Kind, Shape::kVector>>();
  return vector_handlers<Transfer<T, Address, Kind, Shape::kScalar>>();
}

template <class T, AccessKind Kind>
Handlers handlers_for_space(const AccessSite& site) {
  const bool is_narrow = site.space == ptx::StateSpace::kShared || site.space == ptx::StateSpace::kLocal;
  return is_narrow ? handlers_for_shape<T, uint32_t, Kind>(site) : handlers_for_shape<T, uint64_t, Kind>(site);
}

template <AccessKind Kind>
Handlers handlers_for_size(const AccessSite& site) {
  switch (site.element_bytes) {
    case 1: return handlers_for_space<uint8_t, Kind>(site);
    case 2: return handlers_for_space<uint16_t, Kind>(site);
    case 4: return handlers_for_space<uint32_t, Kind>(site);
    default: return handlers_for_space<uint64_t, Kind>(site);
  }
}

}  // namespace

Handlers transfer_handlers(const AccessSite& site) {
  if (site.kind == AccessKind::kStore) return handlers_for_size<AccessKind::kStore>(site);
  if (site.is_signed && site.element_bytes == 1) return handlers_for_space<int8_t, AccessKind::kLoad>(site);
  if (site.is_signed && site.element_bytes == 2) return handlers_for_space<int16_t, AccessKind::kLoad>(site);
  return handlers_for_size<AccessKind::kLoad>(site);
}

}  // namespace warpwhy::sim
