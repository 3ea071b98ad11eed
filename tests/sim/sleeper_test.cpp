#include "sim/sleeper.h"

#include <gtest/gtest.h>

#include <thread>

namespace warpwhy::sim {
namespace {

cpu_set_t processors_of(pthread_t thread) {
  cpu_set_t allowed{};
  pthread_getaffinity_np(thread, sizeof allowed, &allowed);
  return allowed;
}

struct Waking {
  int waker = 0;
  cpu_set_t when_woken{}, afterwards{};
};

/// The waker stays on one processor, and the sleeper too if `is_confined`.
Waking wake_a_sleeper(bool is_confined) {
  Waking waking{.waker = sched_getcpu()};
  const auto confine = [&] {
    cpu_set_t only{};
    CPU_SET(waking.waker, &only);
    sched_setaffinity(0, sizeof only, &only);
  };
  std::mutex mutex;
  Sleeper* asleep = nullptr;
  std::thread sleeper([&] {
    if (is_confined) confine();
    Sleeper self;
    std::unique_lock lock(mutex);
    asleep = &self;
    self.sleep(lock);
    waking.afterwards = processors_of(pthread_self());
  });
  std::thread([&] {
    confine();
    for (;; std::this_thread::yield()) {
      const std::lock_guard lock(mutex);
      if (asleep == nullptr) continue;
      asleep->wake_elsewhere();
      waking.when_woken = processors_of(sleeper.native_handle());
      return;
    }
  }).join();
  sleeper.join();
  return waking;
}

TEST(Sleeper, StartsAwayFromItsWakerAndIsThenFreeAgain) {
  const cpu_set_t all = processors_of(pthread_self());
  if (CPU_COUNT(&all) < 2) GTEST_SKIP() << "this needs two processors";
  const Waking waking = wake_a_sleeper(false);
  EXPECT_FALSE(CPU_ISSET(waking.waker, &waking.when_woken));
  EXPECT_EQ(CPU_COUNT(&waking.when_woken), CPU_COUNT(&all) - 1);
  EXPECT_TRUE(CPU_EQUAL(&waking.afterwards, &all));
}

TEST(Sleeper, KeepsToTheOneProcessorThatItWasGiven) {
  const Waking waking = wake_a_sleeper(true);
  for (const cpu_set_t& allowed : {waking.when_woken, waking.afterwards}) {
    EXPECT_EQ(CPU_COUNT(&allowed), 1);
    EXPECT_TRUE(CPU_ISSET(waking.waker, &allowed));
  }
}

}  // namespace
}  // namespace warpwhy::sim
