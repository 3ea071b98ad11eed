#include "sim/exec/access.h"

#include "sim/address_spaces.h"
#include "sim/exec/cluster.h"

namespace warpwhy::sim {
namespace {

struct Target {
  Space space;
  uint64_t address;  ///< Within the space.
};

Target find_target(ptx::StateSpace declared, uint64_t address) {
  const auto low = static_cast<uint32_t>(address);
  switch (declared) {
    case ptx::StateSpace::kShared: return {Space::kShared, low};
    case ptx::StateSpace::kLocal: return {Space::kLocal, low};
    case ptx::StateSpace::kGlobal: return {Space::kGlobal, address};
    case ptx::StateSpace::kGeneric: break;
    default: return {Space::kConstant, address};
  }
  // A little before a window is still meant for it.
  const uint64_t centred = address + kWindowBytes / 2;
  if (in_window(centred, kSharedWindow)) return {Space::kShared, low};
  if (in_window(centred, kLocalWindow)) return {Space::kLocal, low};
  return {in_window(address, kParameterWindow) ? Space::kConstant : Space::kGlobal, address};
}

std::byte* local_byte(Warp& warp, int lane, uint64_t address) {
  return reinterpret_cast<std::byte*>(&warp.local[address / 4].lanes[lane]) + address % 4;
}

/// `known` is a region to try first, and is replaced by the one that is found.
std::byte* find_bytes(Warp& warp, int lane, Target target, uint32_t bytes, Region& known) {
  if (target.space == Space::kLocal) {
    return target.address + bytes <= warp.frame->local_end ? local_byte(warp, lane, target.address) : nullptr;
  }
  if (target.space == Space::kShared) {
    const SharedPlace place = find_shared(*warp.block, static_cast<uint32_t>(target.address));
    const Region& shared = place.block->warps.front().shared;
    return shared.holds(place.address, bytes) ? shared.at(place.address) : nullptr;
  }
  if (!known.holds(target.address, bytes)) known = warp.core->grid.find(target.address);
  return known.holds(target.address, bytes) ? known.at(target.address) : nullptr;
}

void report_bad_access(Warp& warp, uint32_t site, int lane, Target target, bool is_misaligned) {
  BadAccess access{.space = target.space, .is_misaligned = is_misaligned, .lane = lane, .address = target.address};
  if (target.space == Space::kLocal) access.valid_to = warp.frame->local_end;
  if (target.space == Space::kShared) {
    access.address = find_shared(*warp.block, static_cast<uint32_t>(target.address)).address;
    access.valid_from = warp.shared.address;
    access.valid_to = warp.shared.address + warp.shared.bytes;
  }
  warp.core->observers.tell_all(&Observer::on_bad_access, warp, site, access);
}

void tell_watchers(const Access& access, uint32_t watchers) {
  if (watchers == 0) return;
  Core& core = *access.warp.core;
  const AccessSite& site = core.grid.program.sites[access.site];
  if (site.ordering != Ordering::kWeak || (access.space == Space::kShared && !site.is_plain_load())) {
    core.observers.report_shared_loads();
  }
  core.observers.open_access(access, watchers);
}

/// Whether a traced block's repeats are announced.
bool is_traced(const Warp& warp, uint32_t site, Space space) {
  return space != Space::kShared || warp.core->grid.program.sites[site].kind == AccessKind::kAtomic;
}

/// For an access with the site's pattern that lies in one region.
void tell_watchers_of(const Region& region, Warp& warp, uint32_t site, Space space, uint64_t base) {
  SiteCache& cache = warp.sites[site];
  const bool is_private = space == Space::kShared || space == Space::kLocal;
  const uint64_t place = is_private ? static_cast<uint64_t>(space) : region.address;
  if (cache.watched_place != place) {
    Observers& observers = warp.core->observers;
    cache.watched_place = place;
    cache.watch = (is_traced(warp, site, space) ? watch::kTraced : 0) | watch::kStepped |
                  observers.ask(observers.hearing(Topic::kAccesses), &Observer::watches, site, space, region);
    if (space == Space::kShared && warp.core->grid.program.sites[site].kind == AccessKind::kLoad) {
      cache.watch |= watch::kObservers << watch::kSharedLoadShift;
    }
  }
  const uint32_t both = cache.watch & warp.watch;
  tell_watchers({warp, site, space, base, cache.pattern},
                ((both | both >> watch::kSharedLoadShift) & watch::kObservers) | warp.steppers);
}

/// It is one request, but watchers hear of each block's part by itself.
void announce_across_cluster(Warp& warp, uint32_t site, const std::array<uint64_t, kLanes>& addresses, Mask lanes,
                             uint32_t watchers, const Block* remote) {
  const uint32_t bytes = warp.sites[site].pattern.bytes;
  Pattern part;
  learn(Portable{}, part, addresses.data(), lanes, bytes);
  Observers& observers = warp.core->observers;
  observers.tell(Topic::kRequests, &Observer::on_request,
                 Access{warp, site, Space::kShared, addresses[std::countr_zero(lanes)], part, remote});
  while (lanes != 0) {
    const auto first = static_cast<uint32_t>(addresses[std::countr_zero(lanes)]);
    Mask alike = 0;
    for_each_lane(lanes, [&](int lane) { alike |= (addresses[lane] ^ first) >> kRankShift == 0 ? kLaneBit[lane] : 0; });
    lanes &= ~alike;
    learn(Portable{}, part, addresses.data(), alike, bytes);
    const SharedPlace place = find_shared(*warp.block, first);
    tell_watchers({warp, site, Space::kShared, place.address, part, place.block != warp.block ? place.block : nullptr},
                  watchers);
  }
}

void copy_at_once(std::byte* to, const std::byte* from, uint32_t bytes) {
  switch (bytes) {
    case 1: std::memcpy(to, from, 1); break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    default:
      for (uint32_t done = 0; done < bytes; done += 16) std::memcpy(to + done, from + done, 16);
  }
}

}  // namespace

void announce(Warp& warp, uint32_t site, Space space, uint64_t base) {
  SiteCache& cache = warp.sites[site];
  if (space != cache.space) {
    warp.core->report_repeats(site);
    cache.space = space;
  }
  if (space != Space::kShared && space != Space::kLocal) {
    if (cache.visit_count == SiteCache::kMostVisits) warp.core->report_visits(site);
    cache.add_visit(warp, base);
  }
  Observers& observers = warp.core->observers;
  if (space == Space::kShared && warp.core->grid.program.sites[site].is_plain_load()) {
    if (!warp.shared_loads->has_room()) observers.report_shared_loads();
    warp.shared_loads->add(site, warp.index, base);
  }
  const uint32_t phase = base % SiteCache::kPhases;
  const bool is_wanted = (warp.watch & watch::kTraced) != 0 && is_traced(warp, site, space);
  if (((cache.announced_phases >> phase) & 1) != 0 && !is_wanted) {
    ++cache.repeats[phase];
    return;
  }
  cache.announced_phases |= 1U << phase;
  observers.tell(Topic::kRequests, &Observer::on_request, Access{warp, site, space, base, cache.pattern});
}

[[gnu::flatten]] std::byte* locate(Warp& warp, uint32_t site, uint64_t base) {
  SiteCache& cache = warp.sites[site];
  const Pattern& pattern = cache.pattern;
  const ptx::StateSpace declared = warp.core->grid.program.sites[site].space;
  const Target target = find_target(declared, base);
  if (((base | pattern.low_bits) & (pattern.bytes - 1)) != 0 || !pattern.is_compact || target.space == Space::kLocal) {
    return nullptr;
  }
  const bool is_shared = target.space == Space::kShared;
  const uint64_t lowest = target.address + pattern.lowest;
  if (!is_shared && !cache.region.holds(lowest, pattern.span)) cache.region = warp.core->grid.find(base);
  const Region& region = is_shared ? warp.shared : cache.region;
  if (!region.holds(lowest, pattern.span)) return nullptr;

  announce(warp, site, target.space, target.address);
  tell_watchers_of(region, warp, site, target.space, target.address);
  // Shared memory that is reached by a generic address moves from block to block, unknown to `locate_repeat`.
  if (!is_shared || declared == ptx::StateSpace::kShared) {
    cache.first_base = region.address - pattern.lowest;
    cache.base_count = region.bytes - pattern.span + 1;
    cache.data = region.at(cache.first_base);
  }
  return region.at(target.address);
}

Row* locate_local_rows(Warp& warp, uint32_t site, uint64_t base) {
  const AccessSite& info = warp.core->grid.program.sites[site];
  const Pattern& pattern = warp.sites[site].pattern;
  const Target target = find_target(info.space, base);
  if (target.space != Space::kLocal || pattern.span != info.bytes() || target.address % info.bytes() != 0 ||
      target.address + info.bytes() > warp.frame->local_end) {
    return nullptr;
  }
  if (info.is_call_parameter) {
    tell_watchers({warp, site, Space::kLocal, target.address, pattern}, warp.steppers);
  } else {
    announce(warp, site, Space::kLocal, target.address);
    tell_watchers_of({}, warp, site, Space::kLocal, target.address);
  }
  return &warp.local[target.address / 4];
}

LanePointers locate_lanes(Warp& warp, uint32_t site, uint64_t base) {
  const AccessSite& info = warp.core->grid.program.sites[site];
  const SiteCache& cache = warp.sites[site];
  const uint32_t bytes = info.bytes();
  LanePointers pointers;
  std::array<uint64_t, kLanes> addresses{};
  std::array<Mask, 4> lanes_in_space{};
  Region known = cache.region;
  const Block* remote = nullptr;
  for_each_lane(cache.pattern.mask, [&](int lane) {
    const Target target = find_target(info.space, base + cache.pattern.wide_offsets[lane]);
    const bool is_aligned = (target.address & (bytes - 1)) == 0;
    pointers.at[lane] = find_bytes(warp, lane, target, bytes, known);
    if (pointers.at[lane] == nullptr || !is_aligned) {
      report_bad_access(warp, site, lane, target, pointers.at[lane] != nullptr);
      return;
    }
    addresses[lane] = target.address;
    if (target.space == Space::kShared && target.address >> kRankShift != 0)
      remote = find_shared(*warp.block, static_cast<uint32_t>(target.address)).block;
    lanes_in_space[static_cast<size_t>(target.space)] |= kLaneBit[lane];
    pointers.valid |= kLaneBit[lane];
  });
  pointers.shared = lanes_in_space[static_cast<size_t>(Space::kShared)];
  pointers.local = lanes_in_space[static_cast<size_t>(Space::kLocal)];

  Observers& observers = warp.core->observers;
  const uint32_t watchers = warp.steppers | (info.is_call_parameter ? 0 : observers.hearing(Topic::kAccesses));
  // Global memory comes last, so that its access is still open when it is made.
  for (const Space space : {Space::kConstant, Space::kLocal, Space::kShared, Space::kGlobal}) {
    const Mask lanes = lanes_in_space[static_cast<size_t>(space)];
    if (lanes == 0) continue;
    if (space == Space::kShared && remote != nullptr) {
      announce_across_cluster(warp, site, addresses, lanes, watchers, remote);
      continue;
    }
    const uint64_t first = addresses[std::countr_zero(lanes)];
    if (lanes == cache.pattern.mask) {
      if (!info.is_call_parameter) announce(warp, site, space, first);
      tell_watchers({warp, site, space, first, cache.pattern}, watchers);
      continue;
    }
    Pattern part;
    learn(Portable{}, part, addresses.data(), lanes, bytes);
    const Access access{warp, site, space, first, part};
    if (!info.is_call_parameter) observers.tell(Topic::kRequests, &Observer::on_request, access);
    if (space == Space::kGlobal) {
      const Visit visit{first, static_cast<uint32_t>(warp.block->index), static_cast<uint32_t>(warp.instructions)};
      observers.tell(Topic::kVisits, &Observer::on_visits, site, part, std::span(&visit, 1));
    }
    tell_watchers(access, watchers);
  }
  return pointers;
}

LanePointers locate_each(Warp& warp, uint32_t site, const uint64_t* addresses, Mask mask, uint32_t bytes) {
  if (mask == 0) return {};
  const uint64_t base = update_pattern<Portable>(warp, site, addresses, mask, bytes);
  std::byte* host = locate(warp, site, base);
  if (host == nullptr) return locate_lanes(warp, site, base);
  LanePointers pointers;
  for (int lane = 0; lane < kLanes; ++lane) pointers.at[lane] = host + warp.sites[site].pattern.offsets[lane];
  pointers.valid = mask;
  pointers.shared = warp.sites[site].space == Space::kShared ? mask : 0;
  return pointers;
}

void LanePointers::read(int lane, std::byte* into, uint32_t bytes) const {
  if ((local & kLaneBit[lane]) == 0 || bytes <= 4) return copy_at_once(into, at[lane], bytes);
  for (size_t word = 0; word < bytes / 4; ++word) std::memcpy(into + 4 * word, at[lane] + word * sizeof(Row), 4);
}

void LanePointers::write(int lane, const std::byte* from, uint32_t bytes) const {
  if ((local & kLaneBit[lane]) == 0 || bytes <= 4) return copy_at_once(at[lane], from, bytes);
  for (size_t word = 0; word < bytes / 4; ++word) std::memcpy(at[lane] + word * sizeof(Row), from + 4 * word, 4);
}

bool peek(Warp& warp, int lane, uint64_t address, void* into, uint32_t bytes) {
  Region known;
  for (uint32_t at = 0; at < bytes; ++at) {
    const std::byte* byte = find_bytes(warp, lane, find_target(ptx::StateSpace::kGeneric, address + at), 1, known);
    if (byte == nullptr) return false;
    static_cast<std::byte*>(into)[at] = *byte;
  }
  return true;
}

bool peek_to_print(const Step& step, int lane, uint64_t address, void* into, uint32_t bytes) {
  Warp& warp = *step.warp;
  if (warp.core->grid.program.sees_ranks) address = relative_address(address, warp.block->rank << kRankShift);
  if (!peek(warp, lane, address, into, bytes)) return false;
  if (const Target target = find_target(ptx::StateSpace::kGeneric, address); target.space == Space::kLocal) {
    warp.core->observers.tell_some(warp.steppers, &Observer::on_printed, step, lane,
                                   static_cast<uint32_t>(target.address), bytes);
  }
  return true;
}

}  // namespace warpwhy::sim
