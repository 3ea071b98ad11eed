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

  /// Runs `task(0)` to `task(count - 1)`, and throws the first exception that one of them threw.
  void run(int count, const std::function<void(int)>& task);

 private:
  void serve();
  void take_tasks(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable has_tasks_, all_done_;
  const std::function<void(int)>* task_ = nullptr;
  int next_ = 0, count_ = 0, unfinished_ = 0;
  std::exception_ptr error_;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace warpwhy::sim
