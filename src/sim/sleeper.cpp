#include "sim/sleeper.h"

namespace warpwhy::sim {

// Where one of these calls fails, as it does for an empty set, the thread stays free to run where it could before.

void Sleeper::sleep(std::unique_lock<std::mutex>& lock) {
  is_asleep_ = true;
  woken_.wait(lock, [this] { return !is_asleep_; });
  pthread_setaffinity_np(thread_, sizeof allowed_, &allowed_);
}

void Sleeper::wake() {
  pthread_getaffinity_np(thread_, sizeof allowed_, &allowed_);
  cpu_set_t others = allowed_;
  CPU_CLR(sched_getcpu(), &others);
  pthread_setaffinity_np(thread_, sizeof others, &others);
  is_asleep_ = false;
  woken_.notify_one();
}

}  // namespace warpwhy::sim
