// A graph is replayed before any of it has run, so each node must see what the replays of earlier nodes wrote.
#pragma once

#include <list>

#include "replay/mirror.h"

namespace warpwhy::replay {

/// `height` rows of `width` bytes.
struct RowsCopied {
  uint64_t target = 0, target_pitch = 0, source = 0, source_pitch = 0, width = 0, height = 1;
};

/// `height` rows of `width` elements.
struct RowsFilled {
  uint64_t target = 0, pitch = 0, width = 0, height = 1;
  uint32_t value = 0, element_bytes = 1;
};

/// The real memory, with private changes over it. All that changes it throws Error once they pass `most_bytes`.
class GraphMemory final : public RealMemory {
 public:
  GraphMemory(RealMemory& real, uint64_t most_bytes) : real_(real), most_bytes_(most_bytes) {}

  void copy(const RowsCopied& rows);
  void fill(const RowsFilled& rows);
  /// The graph's own memory has its address already, and no pages yet.
  void allocate(AddressRange range) { allocations_.push_back(range); }

  std::optional<AddressRange> allocation_at(uint64_t address) override;
  void read(AddressRange range, std::byte* into) override;
  std::optional<sim::Texture> texture(uint64_t handle) override { return real_.texture(handle); }
  void note_result(AddressRange range, const std::byte* bytes) override;

 private:
  struct Change {
    AddressRange range;
    std::vector<std::byte> bytes;
  };

  std::optional<AddressRange> own_allocation_at(uint64_t address) const;
  void check_room(uint64_t bytes) const;
  std::vector<std::byte> read_rows(uint64_t address, uint64_t pitch, uint64_t width, uint64_t height);

  RealMemory& real_;
  uint64_t most_bytes_;
  std::vector<AddressRange> allocations_;
  std::list<Change> changes_;  ///< Oldest first.
};

}  // namespace warpwhy::replay
