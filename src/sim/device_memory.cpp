#include "sim/device_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <iterator>
#include <mutex>
#include <system_error>

#include "sim/device_heap.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

constexpr uint64_t kHostPage = 4096;
constexpr uint64_t kHugePage = uint64_t{2} << 20;
constexpr uint64_t kDeviceAlignment = 512;

#ifdef __SANITIZE_THREAD__
// ThreadSanitizer's shadow memory leaves no other place that is the same in every run.
constexpr uint64_t kPreferredBase = 0x10'0000'0000;
constexpr uint64_t kLargestRange = uint64_t{1} << 38;
#else
// Clear of where Linux puts programs, heaps and libraries, and of AddressSanitizer's shadow memory.
constexpr uint64_t kPreferredBase = 0x2000'0000'0000;
constexpr uint64_t kLargestRange = uint64_t{1} << 43;
#endif
constexpr uint64_t kSmallestRange = uint64_t{1} << 30;

constexpr uint64_t kSmallAllocation = uint64_t{128} << 10;
constexpr uint64_t kLargestGap = uint64_t{1} << 30;
constexpr uint64_t kFarthestStray = uint64_t{1} << 35;  ///< As far as a 32-bit index reaches in 8-byte elements.
constexpr size_t kFreedRemembered = 16384;

uint64_t round_up_to(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

void* host_pointer(uint64_t address) { return reinterpret_cast<void*>(address); }

void* map_zero_pages(void* where, uint64_t bytes, int protection, int flags = 0) {
  void* start = mmap(where, bytes, protection, flags | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? nullptr : start;
}

/// Only for whole huge pages, so that an allocation never takes much more than its size.
void prefer_huge_pages(const Region& region) {
  if (region.bytes < 2 * kHugePage) return;
  const uint64_t first = reinterpret_cast<uint64_t>(region.data) / kHostPage * kHostPage;
  madvise(host_pointer(first), region.bytes, MADV_HUGEPAGE);
}

[[noreturn]] void fail_for_host_memory(uint64_t bytes) {
  fail("this computer has no room for {} bytes of the simulated GPU's memory ({}); run with a smaller input", bytes,
       std::generic_category().message(errno));
}

bool is_on_device(MemoryKind kind) { return kind == MemoryKind::kDevice || kind == MemoryKind::kVariable; }

/// The addresses that an allocation takes, with the gap that follows it. A gap is whole huge pages, so that small
/// allocations follow one another in the low bits of their addresses, which choose cache sets, as on a GPU.
uint64_t slot_bytes_for(uint64_t bytes, MemoryKind kind) {
  if (!is_on_device(kind) && bytes < kSmallAllocation) return round_up_to(bytes, kHostPage) + kSmallAllocation;
  const uint64_t gap = round_up_to(std::clamp(4 * bytes, kHugePage, kLargestGap), kHugePage);
  return round_up_to(bytes, is_on_device(kind) ? kDeviceAlignment : kHostPage) + gap;
}

uint64_t distance_from(const Region& region, uint64_t address) {
  if (address < region.address) return region.address - address;
  return region.holds(address, 1) ? 0 : address - (region.address + region.bytes) + 1;
}

}  // namespace

DeviceMemory::DeviceMemory(uint64_t capacity) : capacity_(capacity) {
  reserve_range();
  // The margin in front keeps a negative index into the first allocation inside the range.
  const uint64_t start = round_up_to(base_ + range_ / 128, kHugePage);
  const uint64_t middle = round_up_to(base_ + range_ / 4 * 3, kHugePage);
  device_arena_ = {start, middle, start};
  host_visible_arena_ = {middle, base_ + range_, middle};
}

DeviceMemory::~DeviceMemory() {
  for (auto& [address, entry] : entries_) release(entry);
  munmap(host_pointer(base_), range_);
  if (second_view_ != nullptr) munmap(second_view_, host_visible_arena_.end - host_visible_arena_.start);
}

// Where the preferred place is taken the system picks another. `ulimit -v` may allow only less.
void DeviceMemory::reserve_range() {
  for (range_ = kLargestRange; range_ >= kSmallestRange; range_ /= 2) {
    base_ = reinterpret_cast<uint64_t>(map_zero_pages(host_pointer(kPreferredBase), range_, PROT_NONE));
    if (base_ != 0) return;
  }
  fail("cannot reserve addresses for the simulated GPU's memory; raise the limit that `ulimit -v` shows");
}

std::optional<uint64_t> DeviceMemory::place(Arena& arena, uint64_t slot_bytes, uint64_t alignment) {
  bool wrapped = false;
  for (uint64_t address = round_up_to(arena.next, alignment);;) {
    if (address + slot_bytes > arena.end) {
      if (wrapped) return std::nullopt;
      wrapped = true;
      address = arena.start;
      continue;
    }
    auto first = entries_.lower_bound(address);
    if (first != entries_.begin() && std::prev(first)->first + std::prev(first)->second.slot_bytes > address) --first;
    const auto last = entries_.lower_bound(address + slot_bytes);
    const auto live = std::find_if(first, last, [](const auto& entry) { return !entry.second.allocation.freed; });
    if (live == last) {
      entries_.erase(first, last);
      arena.next = address + slot_bytes;
      return address;
    }
    address = round_up_to(live->first + live->second.slot_bytes, alignment);
  }
}

void DeviceMemory::back_privately(Entry& entry) {
  Region& region = entry.allocation.region;
  uint64_t offset = 0;
  if (region.bytes < kSmallAllocation) {
    entry.backing_bytes = region.bytes + 2 * kDeviceAlignment;
    entry.backing = std::calloc(1, entry.backing_bytes);
  } else {
    // Arrays that a kernel walks side by side would otherwise compete for the same sets of the host's caches.
    offset = large_allocations_++ % 8 * (kHostPage + kDeviceAlignment);
    entry.backing_bytes = offset + region.bytes + kDeviceAlignment;
    entry.backing = map_zero_pages(nullptr, entry.backing_bytes, PROT_READ | PROT_WRITE);
  }
  if (entry.backing == nullptr) fail_for_host_memory(region.bytes);
  const auto start = reinterpret_cast<uint64_t>(entry.backing);
  region.data = static_cast<std::byte*>(entry.backing) + (round_up_to(start, kDeviceAlignment) - start) + offset;
}

// A small allocation is mapped with its gap, so that neighbours merge: Linux allows only 65,530 mappings.
void DeviceMemory::back_in_place(Entry& entry) {
  Region& region = entry.allocation.region;
  entry.backing_bytes = region.bytes < kSmallAllocation ? entry.slot_bytes : round_up_to(region.bytes, kHostPage);
  if (entry.allocation.kind == MemoryKind::kManaged) managed_.insert(region.address);
  if (second_view_ != nullptr) {
    entry.backing = host_pointer(region.address);
    if (mprotect(entry.backing, entry.backing_bytes, PROT_READ | PROT_WRITE) != 0) fail_for_host_memory(region.bytes);
    region.data = second_view_ + (region.address - host_visible_arena_.start);
    return;
  }
  entry.backing = map_zero_pages(host_pointer(region.address), entry.backing_bytes, PROT_READ | PROT_WRITE, MAP_FIXED);
  if (entry.backing == nullptr) fail_for_host_memory(region.bytes);
  if (region.bytes < kSmallAllocation) madvise(entry.backing, entry.backing_bytes, MADV_NOHUGEPAGE);
  region.data = static_cast<std::byte*>(entry.backing);
}

void DeviceMemory::release(Entry& entry) {
  if (entry.backing == nullptr) return;
  managed_.erase(entry.allocation.region.address);
  if (!is_on_device(entry.allocation.kind) && second_view_ != nullptr) {
    mprotect(entry.backing, entry.backing_bytes, PROT_NONE);
    madvise(entry.allocation.region.data, entry.backing_bytes, MADV_REMOVE);
  } else if (!is_on_device(entry.allocation.kind)) {
    if (map_zero_pages(entry.backing, entry.backing_bytes, PROT_NONE, MAP_FIXED) == nullptr) {
      madvise(entry.backing, entry.backing_bytes, MADV_DONTNEED);  // Out of mappings: at least return the pages.
    }
  } else if (entry.allocation.region.bytes < kSmallAllocation) {
    std::free(entry.backing);
  } else {
    munmap(entry.backing, entry.backing_bytes);
  }
  entry.backing = nullptr;
  entry.allocation.region.data = nullptr;
}

std::optional<Region> DeviceMemory::allocate(uint64_t bytes, MemoryKind kind, std::string name, int site) {
  const std::unique_lock lock(mutex_);
  const bool on_device = is_on_device(kind);
  if (bytes > range_ || (on_device && bytes > capacity_ - in_use_)) return std::nullopt;

  const uint64_t slot_bytes = slot_bytes_for(bytes, kind);
  const uint64_t small_alignment = on_device ? kDeviceAlignment : kHostPage;
  const std::optional<uint64_t> address = place(on_device ? device_arena_ : host_visible_arena_, slot_bytes,
                                                bytes < kHugePage / 2 ? small_alignment : kHugePage);
  if (!address) return std::nullopt;

  Entry entry{{{*address, bytes}, kind, std::move(name), site}, slot_bytes};
  entry.allocation.serial = ++serials_;
  if (const auto vacancy = vacancies_.extract({site, bytes})) entry.allocation.first_address = vacancy.mapped();
  if (on_device) {
    back_privately(entry);
    in_use_ += bytes;
  } else {
    back_in_place(entry);
  }
  prefer_huge_pages(entry.allocation.region);
  if (listener_) listener_(entry.allocation);
  return entries_.emplace(*address, std::move(entry)).first->second.allocation.region;
}

bool DeviceMemory::add_registered(void* data, uint64_t bytes, std::string name, int site) {
  const std::unique_lock lock(mutex_);
  const auto address = reinterpret_cast<uint64_t>(data);
  if (bytes == 0 || address + bytes < address || (address < base_ + range_ && address + bytes > base_)) return false;
  const auto after = entries_.lower_bound(address + bytes);
  if (after != entries_.begin() && std::prev(after)->first + std::prev(after)->second.slot_bytes > address)
    return false;
  const Region region{address, bytes, static_cast<std::byte*>(data)};
  entries_.emplace(address, Entry{{region, MemoryKind::kRegistered, std::move(name), site}, bytes});
  return true;
}

bool DeviceMemory::free(uint64_t address, int site) {
  const std::unique_lock lock(mutex_);
  const auto found = entries_.find(address);
  if (found == entries_.end() || found->second.allocation.freed) return false;
  Allocation& allocation = found->second.allocation;
  if (allocation.kind == MemoryKind::kRegistered) {  // The program may use its own memory again at once.
    entries_.erase(found);
    return true;
  }
  release(found->second);
  if (is_on_device(allocation.kind)) in_use_ -= allocation.region.bytes;
  allocation.freed = true;
  allocation.freed_at = site;
  if (listener_) listener_(allocation);

  if (vacancies_.size() == kFreedRemembered) vacancies_.clear();
  vacancies_.emplace(std::pair(allocation.allocated_at, allocation.region.bytes), allocation.first_address);
  freed_.push_back(address);
  if (freed_.size() > kFreedRemembered) {
    const auto oldest = entries_.find(freed_.front());
    if (oldest != entries_.end() && oldest->second.allocation.freed) entries_.erase(oldest);
    freed_.pop_front();
  }
  return true;
}

uint64_t DeviceMemory::allocate_on_heap(uint64_t bytes) {
  const std::lock_guard creation(heap_creation_);
  const std::optional<Region> fresh = heap_ ? std::nullopt : allocate(heap_bytes_, MemoryKind::kVariable, kHeapName);
  const std::unique_lock lock(mutex_);
  if (fresh) heap_ = std::make_unique<DeviceHeap>(*fresh);
  return heap_ ? heap_->allocate(bytes) : 0;
}

bool DeviceMemory::free_on_heap(uint64_t address) {
  const std::unique_lock lock(mutex_);
  return heap_ && heap_->free(address);
}

bool DeviceMemory::set_heap_bytes(uint64_t bytes) {
  const std::lock_guard creation(heap_creation_);
  if (!heap_) heap_bytes_ = bytes;
  return !heap_;
}

Region DeviceMemory::heap() const {
  const std::shared_lock lock(mutex_);
  return heap_ ? heap_->region() : Region{};
}

uint64_t DeviceMemory::heap_bytes_in_use() const {
  const std::shared_lock lock(mutex_);
  return heap_ ? heap_->bytes_in_use() : 0;
}

void DeviceMemory::remove_heap() {
  const std::lock_guard creation(heap_creation_);
  if (heap_) free(heap_->region().address);
  const std::unique_lock lock(mutex_);
  heap_.reset();
  heap_bytes_ = kDefaultHeapBytes;
}

Region DeviceMemory::find(uint64_t address) {
  if (fallback_ != nullptr && !is_device_address(address)) return fallback_->find(address);
  const std::shared_lock lock(mutex_);
  if (heap_ && heap_->region().holds(address, 1)) return heap_->find(address);
  const auto after = entries_.upper_bound(address);
  if (after == entries_.begin()) return {};
  const Allocation& allocation = std::prev(after)->second.allocation;
  return !allocation.freed && allocation.region.holds(address, 1) ? allocation.region : Region{};
}

std::optional<Allocation> DeviceMemory::nearest(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  if (heap_ && heap_->region().holds(address, 1)) return heap_->nearest(address);
  const Allocation* best = nullptr;
  const auto consider = [&](const Allocation& allocation) {
    // Beside registered memory lies the rest of the program's own, which has nothing to do with it.
    const uint64_t reach = allocation.kind == MemoryKind::kRegistered ? kHostPage : kFarthestStray;
    const uint64_t distance = distance_from(allocation.region, address);
    if (distance <= reach && (best == nullptr || distance < distance_from(best->region, address))) best = &allocation;
  };
  const auto after = entries_.upper_bound(address);
  if (after != entries_.begin()) consider(std::prev(after)->second.allocation);
  if (after != entries_.end()) consider(after->second.allocation);
  return best != nullptr ? std::optional(*best) : std::nullopt;
}

bool DeviceMemory::is_heap_address(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  return heap_ && heap_->region().holds(address, 1);
}

bool DeviceMemory::has_managed_memory() const {
  const std::shared_lock lock(mutex_);
  return !managed_.empty();
}

bool DeviceMemory::is_in_pages_of(const Allocation& allocation, uint64_t address) {
  return address - allocation.region.address < round_up_to(allocation.region.bytes, kHostPage);
}

std::vector<uint64_t> DeviceMemory::managed_addresses(size_t limit) const {
  const std::shared_lock lock(mutex_);
  if (managed_.size() > limit) return {};
  return {managed_.begin(), managed_.end()};
}

bool DeviceMemory::add_second_view() {
  const std::unique_lock lock(mutex_);
  if (second_view_ != nullptr) return true;
  void* const start = host_pointer(host_visible_arena_.start);
  const uint64_t bytes = host_visible_arena_.end - host_visible_arena_.start;
  void* view = mmap(nullptr, bytes, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (view == MAP_FAILED) return false;
  // A core dump would touch all of it. With no old size, mremap maps the same pages again.
  if (madvise(view, bytes, MADV_DONTDUMP) != 0 ||
      mremap(view, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start) != start ||
      mprotect(view, bytes, PROT_READ | PROT_WRITE) != 0) {
    munmap(view, bytes);
    return false;
  }
  second_view_ = static_cast<std::byte*>(view);
  return true;
}

uint64_t DeviceMemory::bytes_in_use() const {
  const std::shared_lock lock(mutex_);
  return in_use_;
}

}  // namespace warpwhy::sim
