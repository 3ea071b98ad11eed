// Collects a launch's UsedBytes, for the checks that look beyond one launch.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "observe/streams/used_bytes.h"
#include "sim/device_memory.h"
#include "sim/observer.h"

namespace warpwhy::observe {

/// It takes a bit for each byte and use, however many host threads run the launch.
class UseLog {
 public:
  /// A finished log, which can stand for that of a launch that does the same.
  struct Contents {
    uint64_t blocks = 0;
    bool has_host_reads = false, has_fenced = false;
    UsedBytes used;
  };

  /// All that the first `blocks` do is logged. Of the others, only what goes to the host's memory is: their writes,
  /// their flags, and for as long as `wants_host_reads` their reads.
  UseLog(const sim::DeviceMemory& memory, uint64_t blocks) : memory_(memory), blocks_(blocks) {}

  std::atomic<bool> wants_host_reads = false;
  bool ends_at_dependency_wait = false;  ///< Only what comes before griddepcontrol.wait is logged.

  /// For one host thread.
  std::unique_ptr<sim::Observer> make_observer(const sim::Program& program);

  /// These four are for when the launch has finished. The first does the work of the next two ahead of them.
  void collect();
  UsedBytes take();
  Contents contents();
  /// Whether it made a fence or the like, which lets its atomics guard other data.
  bool has_fenced() const { return has_fenced_; }

  /// Whether `other` has what this log would get, and so may fill it in place of a launch.
  bool can_take(const Contents& other, bool uses_host_memory) const;
  void fill_from(const Contents& other);

 private:
  class ThreadObserver;

  static constexpr uint64_t kPagesInAChunk = 256, kChunkBytes = kPagesInAChunk * PageBytes::kPageBytes;
  /// The bitmaps of one use of neighbouring pages, each made when it is first needed.
  using Chunk = std::array<std::atomic<PageBytes::Bitmap*>, kPagesInAChunk>;

  /// `key` is a chunk's address plus a Use.
  Chunk& chunk(uint64_t key);
  PageBytes::Bitmap* fill(std::atomic<PageBytes::Bitmap*>& place);

  const sim::DeviceMemory& memory_;
  uint64_t blocks_;
  std::atomic<bool> has_fenced_ = false;
  std::mutex mutex_;
  std::map<uint64_t, Chunk> chunks_;
  std::deque<PageBytes::Bitmap> bitmaps_;
  std::optional<UsedBytes> collected_;  ///< In place of those two.
};

}  // namespace warpwhy::observe
