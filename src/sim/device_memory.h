#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>
#include <vector>

#include "sim/memory.h"

namespace warpwhy::sim {

enum class MemoryKind : uint8_t {
  kDevice,    ///< The host faults on it.
  kVariable,  ///< A __device__ or __constant__ variable; the host faults on it.
  kManaged,   ///< The next three have the same address on both sides.
  kPinned,
  kRegistered,  ///< The program's own memory.
};

struct Allocation {
  Region region;
  MemoryKind kind = MemoryKind::kDevice;
  std::string name;                      ///< The call that made it, or the variable's name.
  int allocated_at = -1, freed_at = -1;  ///< The caller's own numbers for the host's call sites.
  bool freed = false;
  uint64_t serial = 0;  ///< Tells it from others that have had its address. 0 for registered memory and on the heap.
  /// A loop that allocates and frees gets one address again and again on a card, and a new one each time here. This is
  /// the first of those.
  uint64_t first_address = region.address;
};

class DeviceHeap;

/// The simulated GPU's address space. Addresses repeat from run to run, are not used again soon, and lie far
/// apart, so that a stray access can be traced to the allocation that it was meant for. Safe for several threads.
class DeviceMemory final : public Memory {
 public:
  explicit DeviceMemory(uint64_t capacity);
  ~DeviceMemory() override;
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;

  /// Zeroed memory, or nothing where the GPU has no room. Throws Error where only the host has none.
  std::optional<Region> allocate(uint64_t bytes, MemoryKind kind, std::string name, int site = -1);
  /// Makes the program's own memory visible to kernels. False if a part of it already is.
  bool add_registered(void* data, uint64_t bytes, std::string name, int site = -1);
  /// False unless a live allocation starts at `address`.
  bool free(uint64_t address, int site = -1);

  /// Hears of each allocation when it is made and, with `freed` set, when it is freed. It must not call back.
  void set_listener(std::function<void(const Allocation&)> listener) { listener_ = std::move(listener); }

  Region find(uint64_t address) override;
  /// Addresses outside the range that is kept for allocations are then found in `other`, unless that is null.
  void fall_back_on(Memory* other) { fallback_ = other; }
  /// The allocation, live or freed, that holds `address` or else lies nearest to it; none for a wild address.
  std::optional<Allocation> nearest(uint64_t address) const;
  /// Whether `address` is in the range that is kept for allocations. Safe in a signal handler.
  bool is_device_address(uint64_t address) const { return address - base_ < range_; }

  uint64_t allocate_on_heap(uint64_t bytes) override;
  bool free_on_heap(uint64_t address) override;
  /// The heap is made by a kernel's first malloc. False after that.
  bool set_heap_bytes(uint64_t bytes);
  /// All of it; empty until it is made.
  Region heap() const;
  uint64_t heap_bytes_in_use() const;
  /// Back to no heap, and the default size.
  void remove_heap();
  static constexpr uint64_t kDefaultHeapBytes = 8 << 20;
  static constexpr const char* kHeapName = "the heap";

  /// Whether `address` is in the part of the range that holds managed and pinned memory. Safe in a signal handler.
  bool is_host_visible_address(uint64_t address) const {
    return address >= host_visible_arena_.start && address < host_visible_arena_.end;
  }
  /// Whether it could be managed, pinned or registered memory.
  bool is_host_address(uint64_t address) const {
    return is_host_visible_address(address) || !is_device_address(address);
  }
  /// Whether it is in the heap of the kernels' malloc.
  bool is_heap_address(uint64_t address) const;
  bool has_managed_memory() const;
  /// Whether `address` lies in one of the pages of this managed or pinned allocation.
  static bool is_in_pages_of(const Allocation& allocation, uint64_t address);
  /// Of the live managed allocations; none if there are more than `limit`.
  std::vector<uint64_t> managed_addresses(size_t limit) const;

  /// From now on the `data` of managed and pinned memory is a second view of it, so that the host's own can be
  /// protected. Due before the first such allocation. False if the system does not allow it.
  bool add_second_view();

  uint64_t capacity() const { return capacity_; }
  uint64_t bytes_in_use() const;

 private:
  struct Entry {
    Allocation allocation;
    uint64_t slot_bytes = 0;  ///< Its addresses, with the gap that follows them.
    void* backing = nullptr;  ///< What the host gave for it.
    uint64_t backing_bytes = 0;
  };

  /// A part of the range, handed out from start to end and then from the start again.
  struct Arena {
    uint64_t start = 0, end = 0, next = 0;
  };

  void reserve_range();
  std::optional<uint64_t> place(Arena& arena, uint64_t slot_bytes, uint64_t alignment);
  void back_privately(Entry& entry);
  void back_in_place(Entry& entry);
  void release(Entry& entry);

  uint64_t capacity_;
  Memory* fallback_ = nullptr;
  std::function<void(const Allocation&)> listener_;
  uint64_t base_ = 0, range_ = 0, in_use_ = 0, large_allocations_ = 0, serials_ = 0;
  Arena device_arena_, host_visible_arena_;
  std::map<uint64_t, Entry> entries_;
  std::deque<uint64_t> freed_;  ///< Oldest first.
  /// By site and size, the `first_address` of freed allocations that have no successor yet.
  std::multimap<std::pair<int, uint64_t>, uint64_t> vacancies_;
  uint64_t heap_bytes_ = kDefaultHeapBytes;
  std::unique_ptr<DeviceHeap> heap_;
  std::mutex heap_creation_;
  std::set<uint64_t> managed_;
  std::byte* second_view_ = nullptr;  ///< Of the whole host-visible arena.
  mutable std::shared_mutex mutex_;
};

}  // namespace warpwhy::sim
