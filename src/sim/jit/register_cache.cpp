#include "sim/jit/register_cache.h"

#ifdef WARPWHY_AVX2
#include <algorithm>

#include "sim/instructions/arithmetic/float_rules.h"

namespace warpwhy::sim::jit {

namespace x86 = Xbyak::util;

Xbyak::Address RegisterCache::address_of(Slot slot, int byte) const {
  return code_.ptr[(slot < 0 ? x86::rdx : x86::rsi) + (int64_t{slot} + byte)];
}

RegisterCache::Entry* RegisterCache::find(int64_t place) {
  auto* found = std::ranges::find(entries_, place, &Entry::place);
  if (found == entries_.end()) return nullptr;
  found->last_use = ++clock_;
  return found;
}

/// The upper 16 registers go first, as code that uses only those needs no vzeroupper.
RegisterCache::Entry& RegisterCache::take() {
  Entry& entry = *std::min_element(entries_.rbegin(), entries_.rend(),
                                   [](const Entry& a, const Entry& b) { return a.last_use < b.last_use; });
  write_back(entry);
  has_used_low_registers_ = has_used_low_registers_ || register_of(entry).getIdx() < kRegisters / 2;
  return entry = {kTemporary, ++clock_};
}

RegisterCache::Entry& RegisterCache::load(Slot slot, int part) {
  if (Entry* known = find(place_of(slot, part))) return *known;
  Entry& entry = take();
  entry.place = place_of(slot, part);
  code_.vmovups(register_of(entry), address_of(slot, part * kPartBytes));
  return entry;
}

Xbyak::Zmm RegisterCache::read(Slot slot, int part) {
  Entry& entry = load(slot, part);
  make_nans_canonical(entry);
  return register_of(entry);
}

Xbyak::Zmm RegisterCache::constant(uint32_t word) {
  if (const Entry* known = find(kConstants + word)) return register_of(*known);
  Entry& entry = take();
  entry.place = kConstants + word;
  code_.mov(x86::eax, word);
  code_.vpbroadcastd(register_of(entry), x86::eax);
  return register_of(entry);
}

void RegisterCache::write(Slot slot, int part, const Xbyak::Zmm& value, PendingWrite pending) {
  if (Entry* old = find(place_of(slot, part))) *old = {};
  entries_[value.getIdx()] = {place_of(slot, part), ++clock_, pending};
}

void RegisterCache::release(Slot slot, int parts) {
  for (int part = 0; part < parts; ++part) {
    Entry* entry = find(place_of(slot, part));
    if (entry != nullptr && !(entry->pending && entry->pending->lasts)) *entry = {};
  }
}

void RegisterCache::free_temporaries() {
  for (Entry& entry : entries_) {
    if (entry.place == kTemporary) entry = {};
  }
}

void RegisterCache::make_nans_canonical(Entry& entry) {
  if (!entry.pending || !std::exchange(entry.pending->has_host_nans, false)) return;
  const Xbyak::Zmm value = register_of(entry), nan(kRegisters - 1);
  if (!std::exchange(has_nan_, true)) {
    code_.mov(x86::eax, arithmetic::kCanonicalNan32);
    code_.vpbroadcastd(nan, x86::eax);
  }
  code_.vcmpunordps(x86::k2, value, value);
  code_.vmovaps(value | x86::k2, nan);
}

void RegisterCache::write_back(Entry& entry) {
  if (!entry.pending) return;
  make_nans_canonical(entry);
  const PendingWrite pending = *std::exchange(entry.pending, std::nullopt);
  const Xbyak::Zmm value = register_of(entry);
  const Xbyak::Address target = address_of(static_cast<Slot>(entry.place));
  // A later load could not be served from a masked store, so the old lanes are merged in first.
  if (pending.lasts && !are_all_lanes_active) {
    if (!std::exchange(has_inactive_lanes_, true)) {
      code_.kmovd(x86::k1, x86::ecx);
      code_.knotd(x86::k1, x86::k1);
    }
    const int lane_bytes = pending.is_wide ? 8 : 4;
    const auto first_lane = static_cast<uint8_t>(entry.place / lane_bytes % kLanes);
    if (first_lane > 0) code_.kshiftrd(x86::k2, x86::k1, first_lane);
    const Xbyak::Zmm inactive = value | (first_lane > 0 ? x86::k2 : x86::k1);
    pending.is_wide ? code_.vmovupd(inactive, target) : code_.vmovups(inactive, target);
  }
  code_.vmovups(target, value);
}

void RegisterCache::write_back_all() {
  for (Entry& entry : entries_) write_back(entry);
  if (has_used_low_registers_) code_.vzeroupper();
}

}  // namespace warpwhy::sim::jit
#endif
