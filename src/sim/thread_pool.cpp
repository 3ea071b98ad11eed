#include "sim/thread_pool.h"

#include <chrono>
#include <utility>

namespace warpwhy::sim {

ThreadPool::ThreadPool(int jobs) {
  for (int job = 1; job < jobs; ++job) threads_.emplace_back([this] { serve(); });
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    ++changes_;
  }
  has_tasks_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(int count, const std::function<void(int)>& task) {
  if (count == 0) return;
  Batch batch{task, count};
  std::unique_lock lock(mutex_);
  open_.push_back(&batch);
  announce_change();
  while (batch.unfinished > 0) {
    if (!open_.empty()) {
      run_next_task(lock);
    } else if (!poll(lock)) {
      has_changed_.wait(lock);
    }
  }
  if (batch.error) std::rethrow_exception(batch.error);
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    if (!open_.empty()) {
      run_next_task(lock);
      continue;
    }
    if (!std::exchange(has_poller_, true)) {
      const bool has_changed = poll(lock);
      has_poller_ = false;
      if (has_changed) continue;
    }
    has_tasks_.wait(lock);
  }
}

void ThreadPool::announce_change() {
  ++changes_;
  has_changed_.notify_all();
}

/// To sleep and be woken takes as long as a small step of a launch's prediction.
bool ThreadPool::poll(std::unique_lock<std::mutex>& lock) {
  constexpr std::chrono::microseconds kLongestPoll{500};
  const uint64_t seen = changes_;
  lock.unlock();
  for (const auto end = std::chrono::steady_clock::now() + kLongestPoll; std::chrono::steady_clock::now() < end;) {
    if (changes_ != seen && lock.try_lock()) return true;
    std::this_thread::yield();
  }
  lock.lock();
  return changes_ != seen;
}

void ThreadPool::run_next_task(std::unique_lock<std::mutex>& lock) {
  Batch& batch = *open_.back();
  const int index = batch.next++;
  if (batch.next == batch.count) open_.pop_back();
  // Each thread wakes one more, so that a launch which is over at once wakes few.
  if (!open_.empty() && !has_poller_) has_tasks_.notify_one();
  lock.unlock();
  std::exception_ptr error;
  try {
    batch.task(index);
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  if (!batch.error) batch.error = error;
  if (--batch.unfinished == 0) announce_change();
}

}  // namespace warpwhy::sim
