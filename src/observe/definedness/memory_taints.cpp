#include "observe/definedness/memory_taints.h"

#include "sim/address_spaces.h"
#include "sim/isa.h"

namespace warpwhy::observe {
namespace {

constexpr uint64_t kWord = 4;
/// Up to this span, a look at all bytes is quicker than one at each lane's.
constexpr uint64_t kShortSpan = 512;

uint64_t local_place(int lane, uint64_t address) {
  return (address / kWord * sim::kLanes + lane) * kWord + address % kWord;
}

/// All lanes at the same whole words of their own local memory.
bool is_whole_rows(const sim::Pattern& pattern) {
  return pattern.mask == sim::kAllLanes && pattern.span == pattern.bytes && pattern.bytes >= kWord;
}

/// False also where only a look at each lane could tell.
bool are_ranges_defined(const ByteStates& states, uint64_t base, const sim::Pattern& pattern) {
  if (pattern.span <= kShortSpan) return states.are_defined(base + pattern.lowest, pattern.span);
  if (pattern.layout == sim::Pattern::Layout::kScattered) return false;
  const uint64_t bytes = uint64_t{pattern.bytes} * (pattern.layout == sim::Pattern::Layout::kContiguous ? 8 : 1);
  for (int first = 0; first < sim::kLanes; first += 8) {
    if (!states.are_defined(base + pattern.offsets[first], bytes)) return false;
  }
  return true;
}

bool holds_all(const ByteStates& states, const sim::Access& access) {
  return sim::Region{states.address(), states.bytes()}.holds(access.base + access.pattern.lowest, access.pattern.span);
}

}  // namespace

MemoryTaints::BlockStates& MemoryTaints::states_of(const sim::Block& block) {
  if (&block != last_block_) {
    last_block_ = &block;
    last_states_ = &blocks_[&block];
  }
  return *last_states_;
}

void MemoryTaints::start(const sim::Block& block) {
  BlockStates& states = states_of(block);
  for (Local& local : states.locals) {
    if (std::exchange(local.is_used, false)) local.states->reset();
  }
  const sim::Region& shared = block.warps.front().shared;
  if (!states.shared) states.shared = std::make_unique<ByteStates>(shared.address, shared.bytes, false);
  if (shared.bytes > 0) states.shared->reset();
  if (shared.address == 0) states.shared->define(0, sim::kReservedSharedBytes);
}

ByteStates& MemoryTaints::shared_of(const sim::Block& block) { return *states_of(block).shared; }

ByteStates& MemoryTaints::local_of(const sim::Warp& warp) {
  std::vector<Local>& locals = states_of(*warp.block).locals;
  locals.resize(warp.block->warps.size());
  Local& local = locals[warp.index];
  const uint64_t bytes = warp.local.size() * sizeof(sim::Row);
  if (!local.states) local.states = std::make_unique<ByteStates>(0, bytes, false);
  if (local.states->bytes() < bytes) local.states = std::make_unique<ByteStates>(*local.states, 2 * bytes);
  local.is_used = true;
  return *local.states;
}

GlobalDefinedness::Area* MemoryTaints::area_of(uint32_t site, uint64_t address) {
  GlobalDefinedness::Area*& last = areas_[site];
  if (last == nullptr || address - last->info.address >= last->info.bytes) last = global_.find(address);
  return last;
}

ByteStates* MemoryTaints::states_at(const sim::Access& access, uint64_t address) {
  if (access.space == sim::Space::kShared) return &shared_of(holder_of(access));
  const bool is_global = access.space == sim::Space::kGlobal || access.space == sim::Space::kTexture;
  GlobalDefinedness::Area* area = is_global ? area_of(access.site, address) : nullptr;
  return area != nullptr ? &area->states : nullptr;
}

ByteStates::Undefined MemoryTaints::read_local(const sim::Warp& warp, int lane, uint64_t address, uint64_t bytes) {
  const ByteStates& states = local_of(warp);
  ByteStates::Undefined all;
  for (uint64_t done = 0; done < bytes; done += kWord) {
    const ByteStates::Undefined word = states.undefined_at(local_place(lane, address + done), std::min(bytes, kWord));
    all.unwritten |= word.unwritten << done;
    all.tainted |= word.tainted << done;
    if (word.tainted != 0) all.taint = word.taint;
  }
  return all;
}

void MemoryTaints::read(const sim::Access& access, LaneBytes& found) {
  const sim::Pattern& pattern = access.pattern;
  const auto for_lanes = [&](auto undefined_of) {
    sim::for_each_lane(pattern.mask, [&](int lane) {
      const ByteStates::Undefined undefined = undefined_of(lane, access.base + pattern.wide_offsets[lane]);
      if ((undefined.unwritten | undefined.tainted) == 0) return;
      found.lanes |= sim::Mask{1} << lane;
      found.at[lane] = undefined;
    });
  };
  if (access.space == sim::Space::kLocal) {
    if (is_whole_rows(pattern) &&
        local_of(access.warp).are_defined(local_place(0, access.base), pattern.span * sim::kLanes))
      return;
    return for_lanes([&](int lane, uint64_t address) { return read_local(access.warp, lane, address, pattern.bytes); });
  }
  if (const ByteStates* states = states_at(access, access.base); states != nullptr && holds_all(*states, access)) {
    if (are_ranges_defined(*states, access.base, pattern)) return;
    return for_lanes([&](int /*lane*/, uint64_t address) { return states->undefined_at(address, pattern.bytes); });
  }
  for_lanes([&](int /*lane*/, uint64_t address) {
    const ByteStates* states = states_at(access, address);
    return states != nullptr ? states->undefined_at(address, pattern.bytes) : ByteStates::Undefined{};
  });
}

void MemoryTaints::note_global_store(const sim::Access& access, GlobalDefinedness::Area& area) {
  const sim::Pattern& pattern = access.pattern;
  const uint64_t lowest = access.base + pattern.lowest;
  highest_stores_[access.site] = std::max(highest_stores_[access.site], lowest + pattern.span - 1);
  const uint64_t missed = area.missed_address.load(std::memory_order_relaxed);
  if (missed - lowest >= pattern.span) return;
  sim::for_each_lane(pattern.mask, [&](int lane) {
    if (missed - (access.base + pattern.wide_offsets[lane]) < pattern.bytes) area.missed_address = 0;
  });
}

void MemoryTaints::define_local(const sim::Access& access) {
  const sim::Pattern& pattern = access.pattern;
  ByteStates& states = local_of(access.warp);
  if (is_whole_rows(pattern)) return states.define(local_place(0, access.base), pattern.span * sim::kLanes);
  const uint64_t word = ByteStates::mask_of(std::min<uint64_t>(pattern.bytes, kWord));
  sim::for_each_lane(pattern.mask, [&](int lane) {
    for (uint64_t done = 0; done < pattern.bytes; done += kWord) {
      const uint64_t place = local_place(lane, access.base + pattern.wide_offsets[lane] + done);
      states.define_in_chunk(place, word << place % ByteStates::kChunk);
    }
  });
}

void MemoryTaints::define(const sim::Access& access) {
  if (access.space == sim::Space::kLocal) return define_local(access);
  const sim::Pattern& pattern = access.pattern;
  ByteStates* states = states_at(access, access.base);
  if (states != nullptr && access.space == sim::Space::kGlobal) note_global_store(access, *areas_[access.site]);
  const bool is_in_one = states != nullptr && holds_all(*states, access);
  if (is_in_one && states->was_found_complete() && !states->has_taints()) return;
  if (is_in_one && pattern.is_linear) return states->define(access.base, pattern.span);
  // Neighbouring lanes share a chunk, and one atomic serves them all.
  uint64_t chunk = 0, mask = 0;
  const auto flush = [&] {
    if (mask != 0 && states != nullptr) states->define_in_chunk(chunk, mask);
    mask = 0;
  };
  sim::for_each_lane(pattern.mask, [&](int lane) {
    const uint64_t address = access.base + pattern.wide_offsets[lane];
    if (!is_in_one || address / ByteStates::kChunk != chunk / ByteStates::kChunk) flush();
    if (!is_in_one) states = states_at(access, address);
    chunk = address;
    mask |= ByteStates::mask_of(pattern.bytes) << address % ByteStates::kChunk;
  });
  flush();
}

void MemoryTaints::taint_local(const sim::Warp& warp, int lane, uint64_t address, uint64_t mask, Taint taint) {
  for (; mask != 0; mask >>= kWord, address += kWord) {
    const uint64_t word = mask & ByteStates::mask_of(kWord);
    if (word != 0) local_of(warp).taint(local_place(lane, address), word, taint);
  }
}

void MemoryTaints::taint(const sim::Access& access, int lane, uint64_t mask, Taint taint) {
  const uint64_t address = access.base + access.pattern.wide_offsets[lane];
  if (access.space == sim::Space::kLocal) return taint_local(access.warp, lane, address, mask, taint);
  if (ByteStates* states = states_at(access, address)) states->taint(address, mask, taint);
}

void MemoryTaints::set_local(const sim::Warp& warp, sim::Mask lanes, uint64_t address, uint64_t bytes,
                             bool is_defined) {
  ByteStates& states = local_of(warp);
  const auto set = [&](uint64_t place, uint64_t count) {
    is_defined ? states.define(place, count) : states.forget(place, count);
  };
  bytes = sim::round_up(bytes, kWord);
  if (lanes == sim::kAllLanes) return set(local_place(0, address), bytes * sim::kLanes);
  for (uint64_t done = 0; done < bytes; done += kWord) {
    sim::for_each_lane(lanes, [&](int lane) { set(local_place(lane, address + done), kWord); });
  }
}

}  // namespace warpwhy::observe
