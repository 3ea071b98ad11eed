#include "sim/thread_pool.h"

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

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

/// Returns whether a second thread came too. The limit only keeps a failure from hanging.
bool meet_another(std::atomic<int>& arrivals) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  for (++arrivals; arrivals < 2 && std::chrono::steady_clock::now() < end;) std::this_thread::yield();
  return arrivals == 2;
}

TEST(ThreadPool, ACallerThatWaitsTakesTheTasksOfOthers) {
  ThreadPool threads(2);
  for (int round = 0; round < 200; ++round) {
    std::atomic<int> outer_arrivals = 0, inner_arrivals = 0, meetings = 0;
    threads.run(2, [&](int outer) {
      if (!meet_another(outer_arrivals) || outer == 0) return;
      threads.run(2, [&](int /*inner*/) { meetings += static_cast<int>(meet_another(inner_arrivals)); });
    });
    ASSERT_EQ(meetings, 2);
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
