// Notices when the host touches managed or pinned memory that work which it has not waited for writes.
//
// From an operation's submission until the host waits for it, the allocations that it may write are protected; the
// device reaches them by a second view. The host's first touch of each faults, which lifts the protection, and is
// reported if the operation turns out to write that very byte. To tell a host that polls, the operation is held back
// for a moment, and the page is protected again: a host that polls comes back to the same address from the same place.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "cudart/queue.h"
#include "cudart/watched_work.h"

namespace warpwhy::cudart {

class HostWatch {
 public:
  struct Pending;

  explicit HostWatch(sim::DeviceMemory& memory);

  /// Before the operation is submitted. Null if it needs no watching.
  std::shared_ptr<Pending> watch(Operation& operation, int host_site);
  /// The task that runs `task` under watch.
  std::unique_ptr<Task> wrap(std::unique_ptr<Task> task, std::shared_ptr<Pending> pending);
  /// For every operation. `pending` is its own, if any.
  void on_submitted(const Milestone& milestone, const Milestones& after, Pending* pending);
  /// The watched work that comes before an operation of `stream`; all of it for null.
  Milestones work_before(const Stream* stream);

  /// The host is about to learn that these have passed.
  void on_wait(const Milestones& milestones);
  /// The host asks whether work has finished, which therefore must not be held back.
  void on_query();

  /// From the signal handler, or without an `instruction` before a system call. Returns whether the host may go on.
  bool on_touch(uint64_t address, bool is_write, const void* instruction);

 private:
  class WatchedTask;
  using Lock = std::unique_lock<std::mutex>;

  struct Touch {
    uint64_t address = 0;
    const void* instruction = nullptr;
    uint64_t waits = 0, watched = 0;  ///< The counts of both at the time.
    profile::EarlyAccess access;
    std::vector<std::shared_ptr<Pending>> suspects;
    int repeats = 0;
    bool is_probed = false;
  };

  bool is_guarded(uint64_t allocation) const;
  Milestones work_before(const Lock& lock, const Stream* stream) const;
  void hold_back(Pending& pending);
  void probe(Lock& lock, Touch& touch);
  void on_finished(Pending& pending);
  void judge_touches();

  sim::DeviceMemory& memory_;
  bool is_on_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int, int> watched_from_site_;
  std::vector<std::shared_ptr<Pending>> pending_;  ///< Those that the host has not waited for.
  std::deque<std::shared_ptr<Touch>> touches_;     ///< Those that have yet to be judged.
  Touch* probed_ = nullptr;
  uint64_t waits_ = 0, watched_ = 0, reported_up_to_ = 0;
  bool has_touched_again_ = false;
};

}  // namespace warpwhy::cudart
