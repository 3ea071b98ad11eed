#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace warpwhy::sim {

class Sleeper;

/// Threads that stay from launch to launch. The caller works too, so a short job never waits for one to wake.
class ThreadPool {
 public:
  /// `jobs` counts the caller.
  explicit ThreadPool(int jobs);
  ~ThreadPool();

  int jobs() const { return static_cast<int>(threads_.size()) + 1; }

  /// Runs `task(0)` to `task(count - 1)`, and throws the first exception that one of them threw. A task may call it
  /// too. While it waits for its own tasks, the caller takes any others. Each finds the default floating-point
  /// environment.
  void run(int count, const std::function<void(int)>& task);

 private:
  struct Batch;

  void serve();
  void work_or_wait(std::unique_lock<std::mutex>& lock, Sleeper& self);
  void run_next_task(std::unique_lock<std::mutex>& lock);
  /// Returns whether a batch began or ended within a short while.
  bool poll(std::unique_lock<std::mutex>& lock);
  void earn_polling(std::chrono::steady_clock::duration time);
  void wake_one_more();

  std::mutex mutex_;
  std::vector<Batch*> open_;  ///< Those with tasks that no thread has taken. The newest goes first.
  std::vector<Sleeper*> sleepers_;
  std::atomic<uint64_t> changes_ = 0;
  std::chrono::steady_clock::duration polling_credit_{};
  bool has_poller_ = false;  ///< Only one thread polls at a time.
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace warpwhy::sim
