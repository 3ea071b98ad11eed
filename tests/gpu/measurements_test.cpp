#include "gpu/measurements.h"

#include <gtest/gtest.h>

#include "gpu/parameters.h"
#include "gpu/shipped.h"

namespace warpwhy::gpu {
namespace {

TEST(Statistics, GiveTheMedianAndTheDistanceBetweenQuartiles) {
  const Statistic odd = summarise({50, 10, 9, 11, 1});
  EXPECT_EQ(odd.median, 10);
  EXPECT_DOUBLE_EQ(odd.spread, 0.2);
  EXPECT_EQ(odd.samples, 5);
  EXPECT_EQ(summarise({4, 1, 2, 100}).median, 3);
  EXPECT_EQ(summarise({7}).spread, 0);
  EXPECT_EQ(summarise({0, 0}).spread, 0);
}

TEST(Measurements, SurviveWritingAndReading) {
  const GroupResult group{.name = "memory",
                          .figures = {{"Bandwidth", "DRAM", "all SMs", "GB/s", {3150.5, 0.01, 15, 1980, "heat"}, 3352}},
                          .parameters = {{"dram_read_gb_per_s", {3150.5, "reading"}}},
                          .failure = "it stopped"};
  const GroupResult again = group_from_json(group_to_json(group));
  EXPECT_EQ(group_to_json(again), group_to_json(group));
  EXPECT_EQ(again.figures.at(0).value.throttling, "heat");
  EXPECT_EQ(again.figures.at(0).peak, 3352);
}

TEST(Measurements, ReplaceEstimatesUnlessTheyAreZero) {
  Gpu gpu = shipped_gpu("t4");
  const double estimate = gpu.timing.l2_latency;
  apply_measurements({.parameters = {{"dram_latency", {412.3456, "a chain"}}, {"l2_latency", {0, "a chain"}}}}, gpu);
  gpu = gpu_from_json(gpu_to_json(gpu));
  EXPECT_TRUE(gpu.measured);
  EXPECT_EQ(gpu.timing.dram_latency, 412.3);
  EXPECT_EQ(gpu.sources.at("dram_latency"), "measured by warpwhy bench: a chain");
  EXPECT_FALSE(gpu.estimated.contains("dram_latency"));
  EXPECT_EQ(gpu.timing.l2_latency, estimate);
  EXPECT_TRUE(gpu.estimated.contains("l2_latency"));
}

TEST(Measurements, AreKeptOnlyFromTheSameCardAndWithoutItsCalibration) {
  Gpu earlier = shipped_gpu("t4");
  for (const char* name : {"l2_latency", "dram_latency", "median_time_error"})
    set_parameter(earlier, name, {5}, "then");
  Gpu gpu = shipped_gpu("t4");
  set_parameter(gpu, "dram_latency", {6}, "now");
  keep_measurements(earlier, gpu);
  EXPECT_EQ(gpu.timing.l2_latency, 5);
  EXPECT_EQ(gpu.timing.dram_latency, 6);
  EXPECT_EQ(gpu.timing.median_time_error, 0);

  Gpu other = shipped_gpu("l4");
  keep_measurements(earlier, other);
  EXPECT_TRUE(other.estimated.contains("l2_latency"));
}

}  // namespace
}  // namespace warpwhy::gpu
