#include "analysis/races/shadow.h"

#include <algorithm>

#include "support/error.h"

namespace warpwhy::analysis {

void RecordPool::grow(ShadowSector& sector) {
  if (sector.capacity == kChunkRecords) fail("--check races cannot follow so many accesses to the same 32 bytes");
  const auto capacity = static_cast<uint16_t>(std::max(2 * sector.capacity, 1));
  const uint32_t first = take(capacity);
  if (sector.capacity != 0) {
    std::copy_n(at(sector.first), sector.size, at(first));
    spare_[std::countr_zero(sector.capacity)].push_back(sector.first);
  }
  sector.first = first;
  sector.capacity = capacity;
}

uint32_t RecordPool::take(uint32_t capacity) {
  std::vector<uint32_t>& spare = spare_[std::countr_zero(capacity)];
  if (!spare.empty()) {
    const uint32_t first = spare.back();
    spare.pop_back();
    return first;
  }
  if (used_ + capacity > kChunkRecords) {
    if (chunks_.size() >> (32 - kChunkBits) != 0) fail("the launch touches too much memory for --check races");
    chunks_.push_back(std::make_unique_for_overwrite<Chunk>());
    used_ = 0;
  }
  used_ += capacity;
  return static_cast<uint32_t>((chunks_.size() - 1) * kChunkRecords + used_ - capacity);
}

SectorTable::SectorTable(uint64_t address, uint64_t bytes)
    : first_(address / kShadowSectorBytes),
      sectors_(static_cast<ShadowSector*>(std::calloc(bytes / kShadowSectorBytes + 2, sizeof(ShadowSector)))) {
  if (!sectors_) fail("the host has too little memory to check {} bytes for races", bytes);
}

}  // namespace warpwhy::analysis
