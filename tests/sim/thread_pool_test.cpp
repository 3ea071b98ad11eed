#include "sim/thread_pool.h"

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <stdexcept>

namespace warpwhy::sim {
namespace {

TEST(ThreadPool, TasksThatStartTasksRunEachOnceAndWaitForThem) {
  for (const int jobs : {1, 2, 5}) {
    ThreadPool threads(jobs);
    for (int round = 0; round < 200; ++round) {
      std::array<std::atomic<int>, 3> sums{};
      std::array<int, 3> seen{};
      threads.run(3, [&](int outer) {
        threads.run(4, [&](int inner) { sums[outer] += 1 << inner; });
        seen[outer] = sums[outer];
      });
      ASSERT_EQ(seen, (std::array{15, 15, 15}));
    }
  }
}

TEST(ThreadPool, AnInnerTasksExceptionReachesTheOutermostCaller) {
  ThreadPool threads(2);
  const auto fails = [](int index) {
    if (index == 1) throw std::runtime_error("inner");
  };
  EXPECT_THROW(threads.run(2, [&](int /*outer*/) { threads.run(2, fails); }), std::runtime_error);
  int runs = 0;
  threads.run(1, [&](int /*index*/) { ++runs; });
  EXPECT_EQ(runs, 1);
}

}  // namespace
}  // namespace warpwhy::sim
