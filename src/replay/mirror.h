// A private copy of a real GPU's memory, at its real addresses, fetched as a replay touches it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "sim/memory.h"
#include "sim/texture.h"

namespace warpwhy::replay {

struct AddressRange {
  uint64_t address = 0, bytes = 0;

  bool holds(uint64_t other) const { return other - address < bytes; }
};

/// The real GPU's memory, which is only ever read. One thread at a time calls it.
class RealMemory {
 public:
  virtual ~RealMemory() = default;

  virtual std::optional<AddressRange> allocation_at(uint64_t address) = 0;
  /// Throws Error if it cannot.
  virtual void read(AddressRange range, std::byte* into) = 0;
  /// None if `handle` is no texture. Throws Error for one that cannot be replayed.
  virtual std::optional<sim::Texture> texture(uint64_t handle) = 0;
  /// What a replay has left in its copy of a range.
  virtual void note_result(AddressRange /*range*/, const std::byte* /*bytes*/) {}
};

class Mirror final : public sim::Memory {
 public:
  struct Limits {
    uint64_t whole_bytes = uint64_t{256} << 20;  ///< A larger allocation is fetched in pieces.
    uint64_t piece_bytes = uint64_t{4} << 20;
    uint64_t total_bytes = uint64_t{2} << 30;
  };

  /// `variables` are the module's, whose bounds the driver does not know.
  Mirror(RealMemory& real, std::vector<AddressRange> variables, const Limits& limits)
      : real_(real), variables_(std::move(variables)), limits_(limits) {}

  /// Throws Error where the copy would grow past its limit.
  sim::Region find(uint64_t address) override;

  /// The allocation that was touched and that a stray address must have been meant for: one in the same page.
  std::optional<AddressRange> allocation_beside(uint64_t address) const;
  /// Calls `note_result` for all that was fetched.
  void hand_back() const;

 private:
  struct Piece {
    sim::Region region;
    AddressRange allocation;
    std::unique_ptr<std::byte[]> storage;  // NOLINT(*-avoid-c-arrays): a vector would zero it first.
  };

  sim::Region fetched(uint64_t address) const;
  Piece make_piece(AddressRange range, AddressRange allocation);
  sim::Region fetch(uint64_t address);

  RealMemory& real_;
  std::vector<AddressRange> variables_;
  Limits limits_;
  mutable std::shared_mutex mutex_;
  std::map<uint64_t, Piece> pieces_, textures_;
  uint64_t bytes_ = 0;
};

}  // namespace warpwhy::replay
