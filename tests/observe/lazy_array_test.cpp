#include "observe/lazy_array.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <vector>

namespace warpwhy::observe {
namespace {

constexpr size_t kPage = 4096, kBytes = (size_t{6} << 20) + 3 * kPage;

TEST(ZeroedArray, IsAllZerosHoweverTheLastOfItsSizeWasUsed) {
  for (const size_t step : {size_t{1}, 3 * kPage, 100 * kPage, kBytes - 2}) {
    const ZeroedArray<char> array(kBytes);
    ASSERT_EQ(std::count(&array[0], &array[0] + kBytes, 0), kBytes);
    for (size_t at = 1; at < kBytes; at += step) array[at] = 1;
  }
  const ZeroedArray<char> array(kBytes);
  EXPECT_EQ(std::count(&array[0], &array[0] + kBytes, 0), kBytes);
}

// As the shadow of a stencil's output is, whose top row stays unwritten.
TEST(ZeroedArray, KeepsItsPagesWhenOnlyTheFirstWasUntouched) {
  constexpr size_t kOtherBytes = kBytes + kPage;
  {
    const ZeroedArray<char> array(kOtherBytes);
    std::fill(&array[kPage], &array[0] + kOtherBytes, 1);
  }
  const ZeroedArray<char> array(kOtherBytes);
  std::vector<unsigned char> states(kOtherBytes / kPage);
  ASSERT_EQ(mincore(&array[0], kOtherBytes, states.data()), 0);
  EXPECT_EQ(std::ranges::count(states, 0), 0);
}

}  // namespace
}  // namespace warpwhy::observe
