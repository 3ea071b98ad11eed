#include "analysis/result_sketch.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace warpwhy::analysis {
namespace {

template <class T>
profile::Result sketch_of(const std::vector<T>& values, size_t parts = 64) {
  return sketch_result(std::as_bytes(std::span(values)), parts);
}

TEST(ResultSketch, KeepsAShortResultWhole) {
  const profile::Result result = sketch_of<float>({1.5F, -2, 0});
  EXPECT_EQ(result.as_float.lengths, (std::vector{1.5, 2.0, 0.0}));
  EXPECT_EQ(std::fabs(result.as_float.sums.at(1)), 2);
  EXPECT_EQ(result.as_float.total, -0.5);
  EXPECT_TRUE(result.as_double.sums.empty());
}

TEST(ResultSketch, HasTheDigestThatSavedRunsHold) { EXPECT_EQ(sketch_of<char>({}).digest, "5c5e656b49b7b67d"); }

TEST(ResultSketch, ShowsOneWrongNumberAmongAMillion) {
  std::vector<float> values(1 << 20, 1);
  const profile::NumberSketch before = sketch_of(values).as_float;
  values.back() = 2;
  const profile::NumberSketch after = sketch_of(values).as_float;
  ASSERT_EQ(after.sums.size(), 64);
  EXPECT_EQ(std::fabs(after.sums.back() - before.sums.back()), 1);
  EXPECT_EQ(before.lengths.back(), 128);
}

TEST(ResultSketch, DoesNotTakeIntegersForSmallNumbers) {
  const profile::Result first = sketch_of<int>({1000000, -1}), second = sketch_of<int>({1000001, -1});
  EXPECT_NE(first.as_float.others, second.as_float.others);
  EXPECT_EQ(first.integer_total, 999999);
}

TEST(ResultSketch, StaysFinite) {
  const profile::NumberSketch sketch = sketch_of<double>({1e308, 1e308, NAN, INFINITY, 3}, 1).as_double;
  EXPECT_EQ(sketch.lengths, std::vector{3.0});
  EXPECT_FALSE(sketch.others.empty());
}

}  // namespace
}  // namespace warpwhy::analysis
