#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace warpwhy::sim {

/// Threads that stay from launch to launch. The caller works too, so a short job never waits for one to wake.
class ThreadPool {
 public:
  /// `jobs` counts the caller.
  explicit ThreadPool(int jobs);
  ~ThreadPool();

  int jobs() const { return static_cast<int>(threads_.size()) + 1; }

  /// Runs `task(0)` to `task(count - 1)`, and throws the first exception that one of them threw. A task may call it
  /// too.
  void run(int count, const std::function<void(int)>& task);

 private:
  struct Batch {
    const std::function<void(int)>& task;
    int count = 0, next = 0, unfinished = count;
    std::exception_ptr error;
  };

  void serve();
  void run_next_task(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable has_tasks_, has_ended_;
  std::vector<Batch*> open_;  ///< Those with tasks that no thread has taken. The newest goes first.
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace warpwhy::sim
