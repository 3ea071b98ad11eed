// What is remembered of the accesses to memory. The unit is a 32-byte sector and not a word, so that the eight lanes
// which share one cost a single record, and a mask tells its bytes apart.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

namespace warpwhy::analysis {

inline constexpr uint32_t kShadowSectorBytes = 32;

/// Which lanes of which warp made an access to a sector.
class Accessors {
 public:
  Accessors() = default;
  /// `other_lane` differs from `lane` where several lanes accessed the same bytes: two are enough to show a race.
  /// With `steps`, each element belongs to the next lane, and the lanes are those that the sector's first would have.
  Accessors(uint32_t warp, int lane, int other_lane, bool steps)
      : bits_(static_cast<uint16_t>(warp | lane << 5 | other_lane << 10 | (steps ? kSteps : 0))) {}

  bool operator==(const Accessors&) const = default;
  uint32_t warp() const { return bits_ % 32; }
  bool are_several() const { return (bits_ >> 5) % 32 != (bits_ >> 10) % 32; }
  /// The lanes that accessed this byte of the sector; mostly the same one twice.
  std::array<int, 2> lanes_at(int byte, int size_bits) const {
    const int step = (bits_ & kSteps) != 0 ? byte >> size_bits : 0;
    return {((bits_ >> 5) + step) % 32, ((bits_ >> 10) + step) % 32};
  }

 private:
  static constexpr int kSteps = 1 << 15;
  uint16_t bits_;
};

struct AccessRecord {
  uint32_t bytes;  ///< A bit for each of the sector's.
  uint32_t block, time;
  uint16_t origin;
  Accessors who;
};

/// A sector's list of records. All zeros is an empty one.
struct ShadowSector {
  uint32_t first;
  uint16_t size, capacity;
};

/// Holds the lists of many sectors.
class RecordPool {
 public:
  std::span<AccessRecord> records_of(const ShadowSector& sector) {
    return {sector.size == 0 ? nullptr : at(sector.first), sector.size};
  }
  void append(ShadowSector& sector, const AccessRecord& record) {
    if (sector.size == sector.capacity) grow(sector);
    *at(sector.first + sector.size++) = record;
  }

 private:
  static constexpr int kChunkBits = 15;
  static constexpr uint32_t kChunkRecords = 1 << kChunkBits;
  using Chunk = std::array<AccessRecord, kChunkRecords>;

  AccessRecord* at(uint32_t index) { return &(*chunks_[index >> kChunkBits])[index % kChunkRecords]; }
  void grow(ShadowSector& sector);
  uint32_t take(uint32_t capacity);

  std::vector<std::unique_ptr<Chunk>> chunks_;
  uint32_t used_ = kChunkRecords;                            ///< Of the last chunk.
  std::array<std::vector<uint32_t>, kChunkBits + 1> spare_;  ///< Outgrown lists, by the logarithm of their capacity.
};

/// The sectors of a range of addresses. The host supplies its pages only as they are touched.
class SectorTable {
 public:
  SectorTable(uint64_t address, uint64_t bytes);

  ShadowSector& at(uint64_t address) { return sectors_.get()[address / kShadowSectorBytes - first_]; }

 private:
  struct Free {
    void operator()(ShadowSector* sectors) const { std::free(sectors); }
  };

  uint64_t first_;
  std::unique_ptr<ShadowSector, Free> sectors_;
};

}  // namespace warpwhy::analysis
