#include "sim/jit/register_cache.h"

#ifdef WARPWHY_AVX2
#include <algorithm>

namespace warpwhy::sim::jit {

template <class Test>
RegisterCache::Entry* RegisterCache::find_where(Test test) {
  const auto found = std::ranges::find_if(entries_, test);
  if (found == entries_.end()) return nullptr;
  found->last_use = ++clock_;
  return &*found;
}

RegisterCache::Entry* RegisterCache::find(Part part) {
  return find_where([&](const Entry& entry) { return entry.use == Entry::Use::kPart && entry.part == part; });
}

RegisterCache::Entry& RegisterCache::take() {
  Entry& entry = *std::min_element(entries_.rbegin(), entries_.rend(),
                                   [](const Entry& a, const Entry& b) { return a.last_use < b.last_use; });
  write_back(entry);
  lowest_used_ = std::min(lowest_used_, register_of(entry).getIdx());
  return entry = {Entry::Use::kTemporary, ++clock_};
}

RegisterCache::Entry& RegisterCache::load(Part part) {
  if (Entry* known = find(part)) return *known;
  Entry& entry = take();
  entry.use = Entry::Use::kPart;
  entry.part = part;
  emit_load(register_of(entry), part);
  return entry;
}

Vector RegisterCache::read(Part part) {
  Entry& entry = load(part);
  make_nans_canonical(entry);
  return register_of(entry);
}

Vector RegisterCache::constant(uint32_t word) {
  const auto has_word = [&](const Entry& entry) { return entry.use == Entry::Use::kConstant && entry.word == word; };
  if (const Entry* known = find_where(has_word)) return register_of(*known);
  Entry& entry = take();
  entry.use = Entry::Use::kConstant;
  entry.word = word;
  code_.mov(Xbyak::util::eax, word);
  emit_broadcast_of_eax(register_of(entry));
  return register_of(entry);
}

void RegisterCache::write(Part part, const Vector& value, PendingWrite pending) {
  if (Entry* old = find(part)) *old = {};
  entries_[value.getIdx()] = {.use = Entry::Use::kPart, .last_use = ++clock_, .part = part, .pending = pending};
}

void RegisterCache::release(Slot slot, Width width) {
  for (int index = 0; index < parts_of(width); ++index) {
    Entry* entry = find({slot, width, index});
    if (entry != nullptr && !(entry->pending && entry->pending->lasts)) *entry = {};
  }
}

void RegisterCache::free_temporaries() {
  for (Entry& entry : entries_) {
    if (entry.use == Entry::Use::kTemporary) entry = {};
  }
}

void RegisterCache::make_nans_canonical(Entry& entry) {
  if (entry.pending && std::exchange(entry.pending->has_host_nans, false)) emit_canonical_nans(register_of(entry));
}

void RegisterCache::write_back(Entry& entry) {
  if (!entry.pending) return;
  make_nans_canonical(entry);
  emit_store(register_of(entry), entry.part, entry.pending->lasts && !are_all_lanes_active);
  entry.pending.reset();
}

void RegisterCache::write_back_all() {
  for (Entry& entry : entries_) write_back(entry);
}

}  // namespace warpwhy::sim::jit
#endif
