#include "sim/sleeper.h"

namespace warpwhy::sim {

void Sleeper::sleep(std::unique_lock<std::mutex>& lock) {
  is_asleep_ = true;
  woken_.wait(lock, [this] { return !is_asleep_; });
  if (to_restore_) pthread_setaffinity_np(thread_, sizeof *to_restore_, &*to_restore_);
  to_restore_.reset();
}

void Sleeper::wake() {
  is_asleep_ = false;
  woken_.notify_one();
}

void Sleeper::wake_elsewhere() {
  cpu_set_t allowed{};
  pthread_getaffinity_np(thread_, sizeof allowed, &allowed);
  cpu_set_t others = allowed;
  CPU_CLR(sched_getcpu(), &others);
  // An empty set is refused.
  if (pthread_setaffinity_np(thread_, sizeof others, &others) == 0) to_restore_ = allowed;
  wake();
}

}  // namespace warpwhy::sim
