#include "sim/thread_pool.h"

#include <algorithm>
#include <chrono>
#include <exception>

#include "sim/float_environment.h"
#include "sim/sleeper.h"

namespace warpwhy::sim {
namespace {

using Clock = std::chrono::steady_clock;
// Polling takes a core from others on a busy host, so it must be earned by work.
constexpr int kWorkPerPolling = 16;
constexpr std::chrono::microseconds kMostCredit{400};

}  // namespace

struct ThreadPool::Batch {
  const std::function<void(int)>& task;
  int count = 0, next = 0, unfinished = count;
  std::exception_ptr error;
  Sleeper caller;
};

ThreadPool::ThreadPool(int jobs) {
  for (int job = 1; job < jobs; ++job) threads_.emplace_back([this] { serve(); });
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    ++changes_;
    for (Sleeper* sleeper : sleepers_) sleeper->wake();
  }
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(int count, const std::function<void(int)>& task) {
  if (count == 0) return;
  Batch batch{task, count};
  std::unique_lock lock(mutex_);
  open_.push_back(&batch);
  ++changes_;
  while (batch.unfinished > 0) work_or_wait(lock, batch.caller);
  wake_one_more();  // Others may have counted on this thread's polling.
  if (batch.error) std::rethrow_exception(batch.error);
}

void ThreadPool::serve() {
  Sleeper self;
  std::unique_lock lock(mutex_);
  while (!closing_) work_or_wait(lock, self);
}

void ThreadPool::work_or_wait(std::unique_lock<std::mutex>& lock, Sleeper& self) {
  if (!open_.empty()) return run_next_task(lock);
  if (!has_poller_ && poll(lock)) return;
  sleepers_.push_back(&self);
  self.sleep(lock);
}

/// To sleep and be woken takes as long as a small step of a launch's prediction.
bool ThreadPool::poll(std::unique_lock<std::mutex>& lock) {
  if (polling_credit_ <= Clock::duration::zero()) return false;
  const Clock::time_point end = Clock::now() + polling_credit_;
  polling_credit_ = {};
  const uint64_t seen = changes_;
  has_poller_ = true;
  lock.unlock();
  // It does not yield, which on a busy host would cost a whole time slice.
  while (changes_ == seen || !lock.try_lock()) {
    if (Clock::now() < end) continue;
    lock.lock();
    break;
  }
  has_poller_ = false;
  earn_polling(end - Clock::now());
  return changes_ != seen;
}

void ThreadPool::earn_polling(Clock::duration time) {
  polling_credit_ = std::clamp<Clock::duration>(polling_credit_ + time, {}, kMostCredit);
}

/// Each thread wakes only one, so that a launch which is over at once wakes few.
void ThreadPool::wake_one_more() {
  if (open_.empty() || has_poller_ || sleepers_.empty()) return;
  // The others that sleep leave processors idle, where Linux puts it anyway.
  sleepers_.size() > 2 ? sleepers_.back()->wake() : sleepers_.back()->wake_elsewhere();
  sleepers_.pop_back();
}

void ThreadPool::run_next_task(std::unique_lock<std::mutex>& lock) {
  Batch& batch = *open_.back();
  const int index = batch.next++;
  if (batch.next == batch.count) open_.pop_back();
  wake_one_more();
  lock.unlock();
  const Clock::time_point start = Clock::now();
  std::exception_ptr error;
  try {
    const DefaultFloatEnvironment environment;
    batch.task(index);
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  earn_polling((Clock::now() - start) / kWorkPerPolling);
  if (!batch.error) batch.error = error;
  if (--batch.unfinished > 0) return;
  ++changes_;
  if (std::erase(sleepers_, &batch.caller) == 0) return;
  batch.caller.wake();
  polling_credit_ = {};  // It may need this very processor.
}

}  // namespace warpwhy::sim
