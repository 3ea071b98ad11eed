#pragma once

#include <pthread.h>
#include <sched.h>

#include <condition_variable>
#include <mutex>
#include <optional>

namespace warpwhy::sim {

/// A thread that sleeps until another, which holds the same mutex, wakes it.
class Sleeper {
 public:
  void sleep(std::unique_lock<std::mutex>& lock);
  void wake();
  /// For a waker that goes on working. If Linux finds no idle processor at that instant, it queues the woken thread
  /// behind its waker, and takes milliseconds to move it.
  void wake_elsewhere();

 private:
  pthread_t thread_ = pthread_self();
  std::optional<cpu_set_t> to_restore_;
  std::condition_variable woken_;
  bool is_asleep_ = false;
};

}  // namespace warpwhy::sim
