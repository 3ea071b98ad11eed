// A warp's access, cut into the pieces that each make one record.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "observe/races/shadow.h"
#include "sim/pattern.h"

namespace warpwhy::observe {

/// Lanes' addresses that lie close enough together for 32-bit offsets.
struct LaneOffsets {
  sim::Mask mask = 0;
  sim::Pattern::Layout layout = sim::Pattern::Layout::kScattered;
  std::array<int32_t, sim::kLanes> offsets{};

  bool operator==(const LaneOffsets&) const = default;
};

struct Piece {
  LineBytes bytes;
  uint64_t line;  ///< Its address.
  Accessors who;
};

class Footprint {
 public:
  Footprint(uint32_t warp, uint64_t base, const LaneOffsets& lanes, int size_bits);

  const Piece* begin() const { return pieces_.data(); }
  const Piece* end() const { return pieces_.data() + count_; }

 private:
  void add_groups(uint64_t base, const LaneOffsets& lanes);
  void add_lanes(uint64_t base, const LaneOffsets& lanes);
  void add(uint64_t address, LineBytes bytes, int lane, int other_lane, uint32_t stride);

  uint32_t warp_;
  int size_bits_;
  size_t count_ = 0;
  std::array<Piece, sim::kLanes> pieces_;
};

}  // namespace warpwhy::observe
