// The offsets are the last that an H100 read without a fault, or lie short of that.
#include "observe/faults/card_reaction.h"

#include <gtest/gtest.h>

namespace warpwhy::observe {
namespace {

using sim::MemoryKind;
using sim::Space;

bool faults_in(Space space, uint64_t bytes, int64_t offset) {
  return card_faults_on(
      {.space = space, .address = static_cast<uint64_t>(1024 + offset), .valid_from = 1024, .valid_to = 1024 + bytes},
      {});
}

bool faults_beside(MemoryKind kind, uint64_t bytes, int64_t offset, bool freed = false) {
  constexpr uint64_t kStart = uint64_t{1} << 40;
  return card_faults_on({.address = kStart + offset},
                        sim::Allocation{.region = {kStart, bytes}, .kind = kind, .freed = freed});
}

TEST(CardReaction, SharedAndLocalMemoryHaveALittleToSpare) {
  EXPECT_FALSE(faults_in(Space::kShared, 1100, 1148));
  EXPECT_TRUE(faults_in(Space::kShared, 1100, 1152));
  EXPECT_FALSE(faults_in(Space::kShared, 1100, -1024));
  EXPECT_TRUE(faults_in(Space::kShared, 1100, -1028));
  EXPECT_FALSE(faults_in(Space::kLocal, 100, 600));
  EXPECT_TRUE(faults_in(Space::kLocal, 100, 680));
  EXPECT_FALSE(faults_in(Space::kConstant, 400, 100'000));
}

TEST(CardReaction, GlobalMemoryIsMappedInPages) {
  EXPECT_FALSE(faults_beside(MemoryKind::kDevice, 200'000, 200'060));
  EXPECT_FALSE(faults_beside(MemoryKind::kDevice, 200'000, -4096));
  EXPECT_TRUE(faults_beside(MemoryKind::kDevice, 200'000, 4 << 20));
  EXPECT_FALSE(faults_beside(MemoryKind::kManaged, 1000, 2'093'056));
  EXPECT_TRUE(faults_beside(MemoryKind::kManaged, 3'000'000, 3'002'368));
  EXPECT_FALSE(faults_beside(MemoryKind::kDevice, 1000, 0, true));
  EXPECT_TRUE(card_faults_on({.address = 0}, {}));
}

}  // namespace
}  // namespace warpwhy::observe
