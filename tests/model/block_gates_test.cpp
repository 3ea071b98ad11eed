#include "model/block_gates.h"

#include <gtest/gtest.h>

namespace warpwhy::model {
namespace {

constexpr uint32_t kProducer = 0;
constexpr record::PipelineRole kFrees{.frees_stage = true}, kTwoStages{.copies_ahead = 1};

/// -1 if none opens.
double next_opening(BlockGates& gates, bool is_stuck = false) {
  return gates.open_one(is_stuck).value_or(BlockGates::Opening{.time = -1}).time;
}

TEST(BlockGates, AProducerWaitsForItsSlowestConsumer) {
  BlockGates gates;
  for (const double done_at : {100, 200}) {
    EXPECT_FALSE(gates.use_mbarrier(kProducer, kTwoStages, 0, 0));
    gates.add_load(kProducer, 1, done_at);
  }
  EXPECT_TRUE(gates.use_mbarrier(kProducer, kTwoStages, 0, 0));
  for (const uint32_t consumer : {1, 2}) {
    EXPECT_TRUE(gates.use_mbarrier(consumer, {}, 1, 0));
    EXPECT_EQ(next_opening(gates), 100);
  }
  EXPECT_EQ(next_opening(gates), -1);
  gates.use_mbarrier(1, kFrees, 0, 170);
  gates.use_mbarrier(2, kFrees, 0, 150);
  EXPECT_EQ(next_opening(gates), 170);
}

TEST(BlockGates, AWaitForACopyThatNeverComesEndsOnlyIfTheBlockIsStuck) {
  BlockGates gates;
  gates.add_load(kProducer, 1, 100);
  gates.use_mbarrier(1, {}, 2, 0);
  EXPECT_EQ(next_opening(gates), -1);
  EXPECT_EQ(next_opening(gates, true), 100);
}

TEST(BlockGates, ABarrierForSomeWarpsCountsThoseThatOnlyArrive) {
  BlockGates gates;
  EXPECT_TRUE(gates.arrive(1, {.barrier_warps = 2}, 10));
  EXPECT_EQ(next_opening(gates), -1);
  EXPECT_FALSE(gates.arrive(2, {.passes = 0, .barrier_warps = 2}, 30));
  EXPECT_EQ(next_opening(gates), 30);
}

}  // namespace
}  // namespace warpwhy::model
