#include "sim/thread_pool.h"

#include <utility>

namespace warpwhy::sim {

ThreadPool::ThreadPool(int jobs) {
  for (int job = 1; job < jobs; ++job) threads_.emplace_back([this] { serve(); });
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  has_tasks_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(int count, const std::function<void(int)>& task) {
  std::unique_lock lock(mutex_);
  task_ = &task;
  next_ = 0;
  count_ = unfinished_ = count;
  take_tasks(lock);
  all_done_.wait(lock, [&] { return unfinished_ == 0; });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    take_tasks(lock);
    has_tasks_.wait(lock, [&] { return closing_ || next_ < count_; });
  }
}

void ThreadPool::take_tasks(std::unique_lock<std::mutex>& lock) {
  while (next_ < count_) {
    const int index = next_++;
    // Each thread wakes one more, so that a launch which is over at once wakes few.
    if (next_ < count_) has_tasks_.notify_one();
    lock.unlock();
    std::exception_ptr error;
    try {
      (*task_)(index);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!error_) error_ = error;
    if (--unfinished_ == 0) all_done_.notify_one();
  }
}

}  // namespace warpwhy::sim
