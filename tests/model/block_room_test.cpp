#include "model/block_room.h"

#include <gtest/gtest.h>

#include <cmath>

namespace warpwhy::model {
namespace {

std::vector<uint32_t> admit_all(BlockRoom& room) {
  std::vector<uint32_t> places;
  while (!std::isinf(room.next_opening())) places.push_back(room.admit());
  return places;
}

void end_warps(BlockRoom& room, int count) {
  for (int warp = 0; warp < count; ++warp) room.end_warp();
}

// As Nsight Compute showed them on an H100.
TEST(BlockRoom, TheDriverSetsAsideSharedMemoryForMoreBlocksThanFit) {
  const gpu::Gpu h100 = gpu::load_gpu(WARPWHY_SOURCE_DIR "/gpus/h100.json");
  const auto kib_for = [&](uint32_t blocks, int bytes) {
    return shared_carveout(h100, {.blocks_per_sm = blocks, .shared_bytes_per_block = bytes}) / 1024;
  };
  EXPECT_EQ(kib_for(8, 0), 32);
  EXPECT_EQ(kib_for(8, 4096), 100);
  EXPECT_EQ(kib_for(8, 8192), 132);
  EXPECT_EQ(kib_for(8, 16384), 164);
  EXPECT_EQ(kib_for(16, 512), 64);
  EXPECT_EQ(kib_for(4, 2048), 32);
  EXPECT_EQ(kib_for(2, 2048), 8);
}

TEST(BlockRoom, BlocksTakeTheSlotsOfEndedWarpsOnceABlockHasEnded) {
  BlockRoom room(4, 32, 8);
  EXPECT_EQ(admit_all(room).size(), 4);
  end_warps(room, 4 * 7);
  EXPECT_TRUE(admit_all(room).empty());
  room.end_warp();
  room.end_block(2, 1000);
  EXPECT_EQ(room.next_opening(), 1000);
  EXPECT_EQ(admit_all(room), (std::vector<uint32_t>{2, 4, 5}));
}

TEST(BlockRoom, SharedMemoryIsHeldUntilABlocksLastWarpEnds) {
  BlockRoom room(4, 4, 8);
  admit_all(room);
  end_warps(room, 4 * 7 + 1);
  room.end_block(2, 1000);
  EXPECT_EQ(admit_all(room), std::vector<uint32_t>{2});
}

}  // namespace
}  // namespace warpwhy::model
