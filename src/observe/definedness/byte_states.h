// Which bytes of a range of memory hold a defined value. A byte does not if nothing has written it, which takes a bit,
// or if an undefined value was stored there, which is rare and takes a table that is made when it is first needed.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "observe/lazy_array.h"

namespace warpwhy::observe {

/// Where an undefined value came from, and what has been done with it. The greater of two is the one to keep.
class Taint {
 public:
  enum class Use : uint8_t {
    kMoved,        ///< As padding is.
    kStoredAlone,  ///< Moved by an assignment of nothing but itself.
    kComputed,
  };

  Taint() = default;
  explicit Taint(uint32_t tag) : tag_(tag) {}
  Taint(uint32_t cause, Use use) : tag_(cause | static_cast<uint32_t>(use) << kUseShift) {}

  uint32_t tag() const { return tag_; }
  /// An index into the device's list of causes.
  uint32_t cause() const { return tag_ % (1U << kUseShift); }
  Use use() const { return static_cast<Use>(tag_ >> kUseShift); }
  Taint as(Use other) const { return {cause(), other}; }

 private:
  static constexpr int kUseShift = 30;
  uint32_t tag_ = 0;
};

/// Safe for several threads, but for `reset`, `forget` and `define_from_host`.
class ByteStates {
 public:
  static constexpr uint64_t kChunk = 64;

  /// Some bytes of one aligned chunk, as masks whose lowest bit is the first byte asked for.
  struct Undefined {
    uint64_t unwritten = 0, tainted = 0;
    Taint taint;
  };

  /// No byte is defined at first.
  ByteStates(uint64_t address, uint64_t bytes, bool has_several_writers);
  ByteStates(const ByteStates& smaller, uint64_t bytes);

  uint64_t address() const { return address_; }
  uint64_t bytes() const { return end_ - address_; }

  bool has_taints() const { return taints_.load(std::memory_order_acquire) != nullptr; }
  /// Whether all are known to have been written. `is_complete` first looks for more of them.
  bool was_found_complete() const { return written_until_.load(std::memory_order_relaxed) >= end_; }
  bool is_complete();
  bool are_defined(uint64_t address, uint64_t count) const;
  Undefined undefined_at(uint64_t address, uint64_t count) const;

  void define(uint64_t address, uint64_t count);
  void define_in_chunk(uint64_t chunk, uint64_t mask);
  /// Marks the bytes of `mask`, whose lowest bit is `address`. They must have been defined just before.
  void taint(uint64_t address, uint64_t mask, Taint taint);

  /// As `define`, but a range that continues the written start takes no memory.
  void define_from_host(uint64_t address, uint64_t count);
  /// Makes the bytes unwritten again.
  void forget(uint64_t address, uint64_t count);
  void reset();

  static uint64_t mask_of(uint64_t count) { return ~uint64_t{0} >> (kChunk - count); }
  /// Calls `visit(address, count)` for each part of the range that lies in one chunk, until that returns false.
  template <class Visit>
  static bool for_each_part(uint64_t address, uint64_t count, Visit visit) {
    for (const uint64_t end = address + count; address < end;) {
      const uint64_t part = std::min(kChunk - address % kChunk, end - address);
      if (!visit(address, part)) return false;
      address += part;
    }
    return true;
  }

 private:
  struct TaintedChunk {
    std::atomic<uint64_t> bytes;
    std::atomic<uint32_t> tag;
  };
  using Taints = ZeroedArray<TaintedChunk>;

  size_t index_of(uint64_t address) const { return address / kChunk - address_ / kChunk; }
  Taints& make_taints();
  void drop_taints();

  uint64_t address_, end_;
  bool has_several_writers_;
  std::atomic<uint64_t> written_until_;  ///< Before this, the bits do not count.
  ZeroedArray<std::atomic<uint64_t>> written_;
  std::atomic<Taints*> taints_ = nullptr;
  std::unique_ptr<Taints> taints_owner_;
  std::mutex making_taints_;
};

inline ByteStates::Undefined ByteStates::undefined_at(uint64_t address, uint64_t count) const {
  Undefined undefined;
  const uint64_t until = written_until_.load(std::memory_order_relaxed);
  if (address + count > until) {
    undefined.unwritten =
        ~written_[index_of(address)].load(std::memory_order_relaxed) >> address % kChunk & mask_of(count);
    if (address < until) undefined.unwritten &= ~mask_of(until - address);
  }
  if (const Taints* taints = taints_.load(std::memory_order_acquire)) {
    const TaintedChunk& chunk = (*taints)[index_of(address)];
    undefined.tainted = chunk.bytes.load(std::memory_order_acquire) >> address % kChunk & mask_of(count);
    undefined.taint = Taint(chunk.tag.load(std::memory_order_relaxed));
  }
  return undefined;
}

inline void ByteStates::define_in_chunk(uint64_t chunk, uint64_t mask) {
  std::atomic<uint64_t>& written = written_[index_of(chunk)];
  if (mask == ~uint64_t{0}) {
    written.store(mask, std::memory_order_relaxed);
  } else if (const uint64_t before = written.load(std::memory_order_relaxed); !has_several_writers_) {
    written.store(before | mask, std::memory_order_relaxed);
  } else if ((before & mask) != mask) {
    written.fetch_or(mask, std::memory_order_relaxed);
  }
  if (const Taints* taints = taints_.load(std::memory_order_acquire)) {
    std::atomic<uint64_t>& tainted = (*taints)[index_of(chunk)].bytes;
    if ((tainted.load(std::memory_order_relaxed) & mask) != 0) tainted.fetch_and(~mask, std::memory_order_relaxed);
  }
}

}  // namespace warpwhy::observe
