// Flags that blocks set and read with no fence. They order next to nothing, but they tell what the program meant.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "observe/lazy_array.h"

namespace warpwhy::observe {

/// What each block of a launch has set. Safe for several threads.
class FlagTable {
 public:
  struct Entry {
    std::atomic<uint64_t> unfenced_address;  ///< Of its last strong write with no fence since its other writes.
    std::atomic<uint64_t> released_address;  ///< Of its last release, or strong write after a fence.
    std::atomic<uint32_t> unfenced_instruction;
    std::atomic<uint32_t> stored_until;  ///< Its accesses before this time came before a strong store of its own.
  };

  explicit FlagTable(uint64_t blocks) : entries_(std::min(blocks, kMostBlocks)) {}

  Entry& of(uint32_t block) const { return entries_[block % entries_.size()]; }

 private:
  static constexpr uint64_t kMostBlocks = 1 << 22;

  ZeroedArray<Entry> entries_;
};

/// What one block has done about flags.
class BlockFlags {
 public:
  explicit BlockFlags(const FlagTable& table) : table_(&table) {}

  void start(uint32_t block);
  void on_write() { lacks_block_fence_ = lacks_device_fence_ = true; }
  void on_fence(bool is_for_device);
  void on_strong_read(uint64_t address, uint32_t line, bool is_load, bool acquires);
  void on_release(uint64_t address) { table_->of(block_).released_address.store(address, std::memory_order_relaxed); }
  void on_strong_write(uint64_t address, bool is_global, uint32_t instruction);
  void on_strong_store(uint32_t time) { table_->of(block_).stored_until.store(time + 1, std::memory_order_relaxed); }

  bool has_read_any() const { return has_read_; }
  /// The instruction at which `block` set a flag with no fence before it, if this block has read that flag.
  std::optional<uint32_t> unfenced_flag_of(uint32_t block, uint64_t data_address) const;
  /// Whether this block read that flag on `line`. Then the line polls for values that are their own flags.
  bool polls_on(uint32_t line, uint32_t block) const {
    return read_lines_[place_of(table_->of(block).unfenced_address.load(std::memory_order_relaxed))] == line;
  }
  /// Whether this block's last relaxed read, with no fence since, was of the flag that `block` released.
  bool lacks_acquire_from(uint32_t block) const {
    return unacquired_address_ != 0 &&
           unacquired_address_ == table_->of(block).released_address.load(std::memory_order_relaxed);
  }
  /// Whether `block` stored a flag after its load at `time`, and this block has loaded a flag since. A load is over
  /// once its value is used, so a chain of such flags lets a later block overwrite what an earlier one has read. CUB's
  /// look-back relies on that.
  bool may_overwrite_what_was_read(uint32_t block, uint32_t time) const {
    return has_loaded_ && time < table_->of(block).stored_until.load(std::memory_order_relaxed);
  }

 private:
  static size_t place_of(uint64_t address) { return address * 0x9e37'79b9'7f4a'7c15 >> 58; }

  const FlagTable* table_;
  uint32_t block_ = 0;
  bool lacks_block_fence_ = false, lacks_device_fence_ = false;
  bool has_read_ = false, has_loaded_ = false;
  uint64_t unacquired_address_ = 0;
  std::array<uint64_t, 64> read_addresses_{};  ///< The last at each hash.
  std::array<uint32_t, 64> read_lines_{};
};

}  // namespace warpwhy::observe
