#include "observe/races/footprint.h"

#include <gtest/gtest.h>

#include <random>

namespace warpwhy::observe {
namespace {

constexpr uint64_t kArray = uint64_t{1} << 40;

LaneOffsets lanes_apart(int32_t stride) {
  LaneOffsets lanes{.mask = sim::kAllLanes};
  for (int lane = 0; lane < sim::kLanes; ++lane) lanes.offsets[lane] = lane * stride;
  return lanes;
}

/// Each byte of each piece is in an element of the lanes that it names, and no lane's element is left out.
void expect_exact(uint64_t base, const LaneOffsets& lanes, int size_bits) {
  sim::Mask covered = 0;
  const auto holds = [&](int lane, uint64_t address) {
    return (lanes.mask >> lane & 1) != 0 && address - (base + lanes.offsets[lane]) < 1U << size_bits;
  };
  for (const Piece& piece : Footprint(3, base, lanes, size_bits)) {
    for (LineBytes rest = piece.bytes; rest != 0; rest &= rest - 1) {
      const int byte = first_byte(rest);
      const auto [first, last] = piece.who.lanes_at(byte);
      ASSERT_TRUE(holds(first, piece.line + byte) && holds(last, piece.line + byte));
      for (int lane = first; lane <= last; ++lane) covered |= sim::Mask{1} << lane;
    }
  }
  EXPECT_EQ(covered & lanes.mask, lanes.mask);
}

TEST(Footprint, AFieldOfAnArrayOfStructsIsOnePieceInEachLine) {
  const Footprint bytes(0, kArray + 1, lanes_apart(4), 0), floats(0, kArray + 8, lanes_apart(12), 2);
  EXPECT_EQ(bytes.end() - bytes.begin(), 1);
  EXPECT_EQ(floats.end() - floats.begin(), 3);
}

TEST(Footprint, EveryByteLeadsBackToItsLane) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    const int size_bits = static_cast<int>(random() % 5);
    LaneOffsets lanes = lanes_apart(static_cast<int32_t>(random() % 9) << size_bits);
    if (trial % 2 == 0) lanes.mask = random();
    for (int stray = 0; stray < trial % 7; ++stray) {
      lanes.offsets[random() % sim::kLanes] = static_cast<int32_t>(random() % 64) << size_bits;
    }
    ASSERT_NO_FATAL_FAILURE(expect_exact(kArray + (random() % 128 << size_bits), lanes, size_bits)) << trial;
  }
}

}  // namespace
}  // namespace warpwhy::observe
