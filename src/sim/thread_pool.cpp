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
  if (count == 0) return;
  Batch batch{task, count};
  std::unique_lock lock(mutex_);
  open_.push_back(&batch);
  while (batch.next < count) run_next_task(lock);
  has_ended_.wait(lock, [&] { return batch.unfinished == 0; });
  if (batch.error) std::rethrow_exception(batch.error);
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    has_tasks_.wait(lock, [&] { return closing_ || !open_.empty(); });
    if (closing_) return;
    run_next_task(lock);
  }
}

void ThreadPool::run_next_task(std::unique_lock<std::mutex>& lock) {
  Batch& batch = *open_.back();
  const int index = batch.next++;
  if (batch.next == batch.count) open_.pop_back();
  // Each thread wakes one more, so that a launch which is over at once wakes few.
  if (!open_.empty()) has_tasks_.notify_one();
  lock.unlock();
  std::exception_ptr error;
  try {
    batch.task(index);
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  if (!batch.error) batch.error = error;
  if (--batch.unfinished == 0) has_ended_.notify_all();
}

}  // namespace warpwhy::sim
