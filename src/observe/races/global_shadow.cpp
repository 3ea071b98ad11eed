#include "observe/races/global_shadow.h"

#include <algorithm>
#include <cstring>
#include <thread>

namespace warpwhy::observe {

GlobalShadow::GlobalShadow(const KernelCode& kernel, std::span<const std::byte> parameters, sim::DeviceMemory& memory)
    : memory_(memory) {
  if (!kernel.written_pointers) return;
  written_.emplace();
  for (const uint32_t offset : *kernel.written_pointers) {
    uint64_t pointer = 0;
    if (offset + sizeof pointer > parameters.size()) continue;
    std::memcpy(&pointer, &parameters[offset], sizeof pointer);
    // The nearest, as a pointer may be to an array's end.
    if (const std::optional<sim::Allocation> target = memory.nearest(pointer)) written_->insert(target->region.address);
  }
}

GlobalShadow::Area GlobalShadow::find_area(uint64_t address, bool is_written) {
  const std::lock_guard lock(mutex_);
  auto found = entries_.upper_bound(address);
  if (found == entries_.end() || !found->second.region.holds(address, 1)) {
    const sim::Region heap = memory_.heap();
    const sim::Region region = heap.holds(address, 1) ? heap : memory_.find(address);
    const std::optional<sim::Allocation> holder = memory_.nearest(address);
    found = entries_.try_emplace(region.address + region.bytes, Entry{region}).first;
    // A variable can be written by its name, and of borrowed memory nothing is known.
    is_written = is_written || !written_ || written_->contains(region.address) || !holder ||
                 holder->kind == sim::MemoryKind::kVariable ||
                 (holder->kind == sim::MemoryKind::kManaged && holder->allocated_at < 0);
  }
  Entry& entry = found->second;
  if (is_written && !entry.lines) entry.lines.emplace(entry.region.address, entry.region.bytes);
  return {entry.region, entry.lines ? &*entry.lines : nullptr};
}

bool LineLocks::try_lock(ShadowLine& line) {
  if (const uint32_t found = take(line); found != 0) return found == holder_;
  held_.push_back(&line);
  return true;
}

void LineLocks::lock(std::span<ShadowLine* const> lines) {
  constexpr int kSpins = 256;
  if (holder_ == 0) return;
  for (auto next = lines.begin(); next != lines.end();) {
    if (try_lock(**next)) {
      ++next;
      continue;
    }
    unlock();
    const std::atomic_ref holder((*next)->holder);
    for (int spin = 0; holder.load(std::memory_order_relaxed) != 0; ++spin) {
      if (spin >= kSpins) std::this_thread::yield();
    }
    // Starting with the line that was busy lets one of two threads win.
    try_lock(**next);
    next = lines.begin();
  }
}

void compact(ShadowLine& line, uint32_t block, uint32_t time, Origins& origins) {
  const std::span<AccessRecord> records = line.records();
  const auto is_final = [](const AccessRecord& record) { return record.time == AccessRecord::kFinal; };
  LineBytes read = 0;
  auto kept = records.begin();
  for (AccessRecord& record : records) {
    if (record.block == block && record.time >= time) record.time = AccessRecord::kFinal;
    if (is_final(record)) {
      // Whatever races with one final load races with all others of the same byte.
      if (const Origin& origin = origins[record.origin]; !origin.writes() && !origin.is_strong) {
        record.bytes &= ~read;
        read |= record.bytes;
      }
      const auto alike = std::find_if(records.begin(), kept, [&](const AccessRecord& other) {
        return other.origin == record.origin && is_final(other);
      });
      if (alike != kept) {
        alike->is_merged = alike->is_merged || (record.bytes & ~alike->bytes) != 0;
        alike->bytes |= std::exchange(record.bytes, 0);
      }
    }
    if (record.bytes != 0) *kept++ = record;
  }
  line.size = static_cast<uint16_t>(kept - records.begin());
}

}  // namespace warpwhy::observe
