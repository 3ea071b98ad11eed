// Streams, and the one thread that works through them.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "device/checks/stream_order.h"
#include "device/compute_engine.h"

namespace warpwhy::device {

/// An operation that has been submitted. It runs in turns, on the device's thread.
class Task {
 public:
  virtual ~Task() = default;
  virtual LaunchState advance() = 0;
  /// Where it waits, once it is stuck.
  virtual std::string describe_waits() const { return {}; }
  /// While this rises the task is sure to be waiting for nothing, and so keeps its turn.
  virtual uint64_t progress() const { return 0; }
};

/// A task that adds something to the turns of another.
class WrappingTask : public Task {
 public:
  explicit WrappingTask(std::unique_ptr<Task> task) : inner(std::move(task)) {}

  std::string describe_waits() const override { return inner->describe_waits(); }
  uint64_t progress() const override { return inner->progress(); }

  std::unique_ptr<Task> inner;
};

class Stream;
struct CheckedWork;
struct OperationTimes;

/// The point in a stream that is passed when the operation with this ticket has finished.
struct SyncPoint {
  std::shared_ptr<Stream> stream;
  uint64_t ticket = 0;
  // The queue has no use for its place on the simulated clock, or in the order that the checks go by.
  std::shared_ptr<const OperationTimes> times;
  OrderPoint point;
};
using SyncPoints = std::vector<SyncPoint>;

class Stream {
 public:
  Stream(uint64_t id, StreamKind kind, int priority) : id_(id), kind_(kind), priority_(priority) {}

  uint64_t id() const { return id_; }
  StreamKind kind() const { return kind_; }
  /// Kept only to be given back: it is a hint, and following it would make the order of work depend on timing.
  int priority() const { return priority_; }
  /// Whether its work follows the other's without being told to, as the default stream's does.
  bool waits_for(const Stream& other) const { return wait_for_each_other(kind_, other.kind_); }

  /// For the checks, on the device's thread: what the host had waited for when a host function here last returned.
  std::shared_ptr<const VectorClock> heard_from_host;
  /// For the checks, on the host's threads: its last operation, if that is a launch.
  std::shared_ptr<const CheckedWork> last_launch;

 private:
  friend class Queue;

  struct Entry {
    std::unique_ptr<Task> task;
    SyncPoints after;
    uint64_t ticket = 0;
    uint64_t turn = 0;  ///< The lowest goes first. It is the ticket until the task gives way.
    std::chrono::steady_clock::duration time_run{};  ///< Since it last gave way or made progress.
    uint64_t progress = 0;
    uint64_t stuck_in_epoch = 0;
  };

  uint64_t id_;
  StreamKind kind_;
  int priority_;
  std::deque<Entry> pending_;
};

/// Runs tasks in the order of their submission, except that one which waits or stalls for long lets other streams' go
/// ahead. Safe for several threads.
class Queue {
 public:
  struct Options {
    /// How long nothing may change while the host waits, before that counts as a deadlock.
    std::chrono::milliseconds patience{4000};
    /// How long a task may run without progress before it gives way.
    std::chrono::milliseconds time_slice{2000};
    size_t max_pending_per_stream = 1024;
  };

  /// What a wait throws when the tasks that it needs can never finish. The message says where they wait.
  class Deadlock : public std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  explicit Queue(const Options& options);
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  /// Waits if the stream is full.
  void make_room(const Stream& stream);
  /// The task must not throw.
  SyncPoint submit(const std::shared_ptr<Stream>& stream, std::unique_ptr<Task> task, SyncPoints after = {});

  /// The work that an operation submitted to `stream` now would follow.
  SyncPoints work_before(const std::shared_ptr<Stream>& stream);
  SyncPoints all_work();
  bool has_passed(const SyncPoints& sync_points);
  void wait(const SyncPoints& sync_points);

  /// Ends the device's thread, and leaves what is pending undone.
  void halt();

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Waiter {
    std::function<bool()> done;
    std::optional<std::string> deadlock;
  };

  static bool passed(const SyncPoints& sync_points);
  static bool is_ready(const Stream& stream);
  void add_implicit_waits(const Stream& stream, SyncPoints& sync_points) const;
  void block_until(Lock& lock, std::function<bool()> done);

  void run();
  void take_turn(Lock& lock, Stream& stream);
  Stream* next_stream() const;
  bool all_stuck() const;
  void rest_while_stuck(Lock& lock);

  Options options_;
  std::mutex mutex_;
  std::condition_variable work_arrived_, work_finished_;
  std::vector<std::shared_ptr<Stream>> busy_streams_;
  std::vector<Waiter*> waiters_;
  uint64_t last_ticket_ = 0;
  uint64_t epoch_ = 1;  ///< Counts the turns in which anything may have changed.
  std::chrono::steady_clock::time_point last_change_;
  bool halted_ = false;
  std::thread thread_;
};

}  // namespace warpwhy::device
