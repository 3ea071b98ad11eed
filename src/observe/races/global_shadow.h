// The records of global memory, which all host threads of a launch share. A thread locks the lines of an access until
// it has been made, so that the records of each line are in the order in which its accesses took effect.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "observe/kernel_code.h"
#include "observe/races/origins.h"
#include "observe/races/shadow.h"
#include "sim/device_memory.h"
#include "support/padded_vector.h"

namespace warpwhy::observe {

class GlobalShadow {
 public:
  /// An allocation. One that the kernel only reads needs no lines.
  struct Area {
    sim::Region region;
    const LineTable* lines = nullptr;
  };

  GlobalShadow(const KernelCode& kernel, std::span<const std::byte> parameters, sim::DeviceMemory& memory);

  Area find_area(uint64_t address, bool is_written);

 private:
  struct Entry {
    sim::Region region;
    std::optional<LineTable> lines;
  };

  sim::DeviceMemory& memory_;
  std::optional<std::set<uint64_t>> written_;  ///< The allocations' addresses; nothing if any may be.
  std::mutex mutex_;
  std::map<uint64_t, Entry> entries_;  ///< By their end.
};

/// The lines that one host thread holds.
class LineLocks {
 public:
  /// `holder` is 0 for the only thread of a launch, which need not lock.
  explicit LineLocks(uint32_t holder) : holder_(holder) {}

  bool are_needed() const { return holder_ != 0; }
  /// All or none at a time, so that threads cannot wait for one another. A line may be named twice.
  void lock(std::span<ShadowLine* const> lines);
  /// Most accesses lie in one line, and find it free.
  void lock(ShadowLine& line) {
    if (holder_ == 0) return;
    if (only_ == nullptr && take(line) == 0) [[likely]] {
      only_ = &line;
    } else {
      lock(std::array{&line});
    }
  }
  void unlock() {
    if (only_ != nullptr) release(*std::exchange(only_, nullptr));
    for (ShadowLine* line : held_) release(*line);
    held_.clear();
  }

 private:
  /// Takes the line if it is free, and returns who held it before.
  uint32_t take(ShadowLine& line) const {
    // To read first would map a fresh page twice, and the second time stop every other thread.
    uint32_t found = 0;
    std::atomic_ref(line.holder).compare_exchange_strong(found, holder_, std::memory_order_acquire);
    return found;
  }
  static void release(ShadowLine& line) { std::atomic_ref(line.holder).store(0, std::memory_order_release); }
  bool try_lock(ShadowLine& line);

  uint32_t holder_;
  ShadowLine* only_ = nullptr;
  PaddedVector<ShadowLine*> held_;
};

/// A line that blocks share, or that has more records than this, is compacted when a block that added to it ends.
inline constexpr uint16_t kCrowdedLine = 3;

/// Makes final the block's records from `time` on, and merges final records. No byte loses a race by that, but the
/// other thread of a race may become unknown.
void compact(ShadowLine& line, uint32_t block, uint32_t time, Origins& origins);

}  // namespace warpwhy::observe
