// What is remembered of the accesses to memory. The unit is a 128-byte line and not a word, so that an access with
// a constant stride costs a single record, and a mask tells its bytes apart.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "observe/lazy_array.h"

namespace warpwhy::observe {

inline constexpr uint32_t kShadowLineBytes = 128;

/// A bit for each byte of a line.
__extension__ using LineBytes = unsigned __int128;

/// The bits of `count` bytes, at least one, from the `first` of a line on.
inline LineBytes byte_mask(uint32_t first, uint32_t count) {
  return ~LineBytes{0} >> (kShadowLineBytes - count) << first;
}

inline int first_byte(LineBytes bytes) {
  const auto low = static_cast<uint64_t>(bytes);
  return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<uint64_t>(bytes >> 64));
}

/// Which lanes of which warp made an access to a line.
class Accessors {
 public:
  Accessors() = default;
  /// `other_lane` differs from `lane` where several lanes accessed the same bytes: two are enough to show a race.
  /// With a `stride`, the next lane begins that many bytes on, and the lanes are those of the line's first byte.
  Accessors(uint32_t warp, int lane, int other_lane, uint32_t stride)
      : bits_(static_cast<uint16_t>(warp | lane << 5 | other_lane << 10)), stride_(static_cast<uint16_t>(stride)) {}

  bool operator==(const Accessors&) const = default;
  uint32_t warp() const { return bits_ % 32; }
  bool are_several() const { return (bits_ >> 5) % 32 != (bits_ >> 10) % 32; }
  /// The lanes that accessed this byte of the line; mostly the same one twice.
  std::array<int, 2> lanes_at(int byte) const {
    const int step = stride_ != 0 ? byte / stride_ : 0;
    return {((bits_ >> 5) + step) % 32, ((bits_ >> 10) + step) % 32};
  }

 private:
  uint16_t bits_, stride_;
};

struct AccessRecord {
  /// The `time` of an access whose block ended without releasing it, so that no other can come after it.
  static constexpr uint32_t kFinal = ~0U;

  LineBytes bytes;
  uint32_t block, time;
  uint16_t origin;
  Accessors who;
  bool is_merged;  ///< It stands for final accesses of several threads, and `block` and `who` for one of them.
};

/// A line's list of records. All zeros is an empty one.
struct ShadowLine {
  LineBytes covered;  ///< At least the bytes of all its records.
  AccessRecord* first;
  uint16_t size, capacity;
  uint32_t holder;  ///< The host thread that has locked it, from 1.

  std::span<AccessRecord> records() const { return {first, size}; }
};

inline void drop_empty_records(ShadowLine& line) {
  const auto is_empty = [](const AccessRecord& record) { return record.bytes == 0; };
  line.size = static_cast<uint16_t>(std::remove_if(line.first, line.first + line.size, is_empty) - line.first);
}

/// A host thread's supply of lists. A list may come back to another thread's pool, so all must live equally long.
class RecordPool {
 public:
  /// The caller fills it in place: copying a record that was just written field by field stalls the host.
  AccessRecord& append(ShadowLine& line) {
    if (line.size == line.capacity) resize(line, line.size + 1);
    return line.first[line.size++];
  }
  void shrink(ShadowLine& line) { resize(line, line.size); }

 private:
  static constexpr uint32_t kShortList = 4;
  static constexpr uint32_t kLargestExact = 8;  ///< Larger capacities are powers of two.

  void resize(ShadowLine& line, uint32_t size);
  std::vector<AccessRecord*>& spare(uint32_t capacity);
  AccessRecord* take(uint32_t capacity);

  std::vector<UninitialisedArray<AccessRecord>> chunks_;
  std::span<AccessRecord> unused_;  ///< Of the last chunk.
  std::array<std::vector<AccessRecord*>, kLargestExact + 16> spare_;
};

/// The lines of a range of addresses.
class LineTable {
 public:
  LineTable(uint64_t address, uint64_t bytes)
      : first_(address / kShadowLineBytes), lines_(bytes / kShadowLineBytes + 2) {}

  ShadowLine& at(uint64_t address) const { return lines_[address / kShadowLineBytes - first_]; }

 private:
  uint64_t first_;
  ZeroedArray<ShadowLine> lines_;
};

}  // namespace warpwhy::observe
