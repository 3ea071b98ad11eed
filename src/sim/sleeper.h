#pragma once

#include <pthread.h>
#include <sched.h>

#include <condition_variable>
#include <mutex>

namespace warpwhy::sim {

/// A thread that sleeps until another wakes it, and then starts on another processor than that one's.
///
/// Where it finds no idle processor at that instant, Linux queues a woken thread behind its waker, and takes
/// milliseconds to move it. That happened to one launch in four on two cores of a virtual machine.
class Sleeper {
 public:
  void sleep(std::unique_lock<std::mutex>& lock);
  /// The caller must hold the same mutex.
  void wake();

 private:
  pthread_t thread_ = pthread_self();
  cpu_set_t allowed_{};
  std::condition_variable woken_;
  bool is_asleep_ = false;
};

}  // namespace warpwhy::sim
