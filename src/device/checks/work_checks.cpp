#include "device/checks/work_checks.h"

#include <array>
#include <utility>

#include "device/checks/dependent_launches.h"
#include "device/checks/operation_bytes.h"

namespace warpwhy::device {
namespace {

constexpr int kSampledFromOneSite = 8;
constexpr uint64_t kSampledThreads = 16384;
constexpr int kSampledPages = 256;

enum class Coverage : uint8_t { kNone, kSample, kAll };

std::vector<OrderPoint> points_of(const SyncPoints& sync_points) {
  std::vector<OrderPoint> points;
  points.reserve(sync_points.size());
  for (const SyncPoint& sync_point : sync_points) points.push_back(sync_point.point);
  return points;
}

/// An allocation or a free in a stream's order, if it is one.
std::optional<LifetimeMark> lifetime_mark_of(const Operation& operation) {
  if (const auto* release = std::get_if<Release>(&operation))
    return LifetimeMark{release->address, true, release->host_site};
  const auto* mark = std::get_if<LifetimeMark>(&operation);
  return mark != nullptr ? std::optional(*mark) : std::nullopt;
}

WorkLabel label_of(const Operation& operation, int host_site) {
  if (const auto* launch = std::get_if<KernelLaunch>(&operation)) {
    return {.name = "launch of " + launch->request.kernel->info.name, .host_site = launch->host_site};
  }
  if (const auto* call = std::get_if<LibraryCall>(&operation))
    return {.name = "call of " + call->name, .host_site = call->host_site};
  if (const auto mark = lifetime_mark_of(operation))
    return {.name = mark->is_free ? "free" : "allocation", .host_site = mark->host_site};
  return {.name = std::holds_alternative<Fill>(operation) ? "memset" : "copy", .host_site = host_site};
}

uint64_t blocks_to_log(Coverage coverage, const LaunchRequest& request) {
  if (coverage == Coverage::kSample) return kSampledThreads / request.block.count();
  return coverage == Coverage::kAll ? UINT64_MAX : 0;
}

observe::UsedBytes first_pages_of(const observe::UsedBytes& used) {
  observe::UsedBytes sample;
  std::array<int, 2> counts{};
  for (const observe::UsedPage& page : used) {
    if (counts.at(is_writing(page.use) ? 1 : 0)++ < kSampledPages) sample.push_back(page);
  }
  return sample;
}

}  // namespace

struct WorkChecks::Ticket {
  std::shared_ptr<CheckedWork> work = std::make_shared<CheckedWork>();
  std::shared_ptr<HostWatch::Pending> watched;
  Stream* stream = nullptr;  ///< It outlives its tasks.
  Coverage coverage = Coverage::kNone;
  std::optional<LifetimeMark> mark;
  sim::Region marked;
  uint64_t called_ns = 0, finished_before = 0;
  bool tells_uses = false;  ///< To the ledger.
  /// For a programmatic dependent launch: the launch that it may overlap, and what it does meanwhile.
  std::shared_ptr<const CheckedWork> primary;
  std::shared_ptr<observe::UseLog> early_log;
};

class WorkChecks::CheckedTask final : public WrappingTask {
 public:
  CheckedTask(WorkChecks& checks, std::unique_ptr<Task> task, std::shared_ptr<Ticket> ticket)
      : WrappingTask(std::move(task)), checks_(checks), ticket_(std::move(ticket)) {}

  LaunchState advance() override {
    try {
      if (!std::exchange(has_started_, true)) checks_.on_start(*ticket_);
      const LaunchState state = inner->advance();
      if (state == LaunchState::kFinished) checks_.on_finish(*ticket_);
      return state;
    } catch (const std::exception& error) {
      checks_.host_.stop_failed(error.what(), ticket_->work->label.host_site);
    }
  }

 private:
  WorkChecks& checks_;
  std::shared_ptr<Ticket> ticket_;
  bool has_started_ = false;
};

void WorkChecks::on_stream_made(StreamKind kind) {
  if (kind == StreamKind::kBlocking) ++blocking_streams_;
  if (kind == StreamKind::kNonBlocking) has_non_blocking_stream_ = true;
}

bool WorkChecks::could_overlap(const Stream& stream) const {
  return has_non_blocking_stream_ || (stream.kind() == StreamKind::kBlocking && blocking_streams_ > 1);
}

void WorkChecks::on_allocated(uint64_t address, uint64_t now_ns) {
  const std::optional<sim::Allocation> allocation = memory_.nearest(address);
  if (!is_on_ || !allocation) return;
  if (memory_.is_host_address(address)) has_host_memory_ = true;
  const std::lock_guard lock(host_mutex_);
  if (allocation->kind != sim::MemoryKind::kRegistered) ledger_.on_allocated(*allocation, now_ns);
}

void WorkChecks::on_disowned(uint64_t address) {
  const std::lock_guard lock(host_mutex_);
  ledger_.on_freed(address);
}

void WorkChecks::on_released(uint64_t address) {
  const sim::Region region = memory_.find(address);
  const std::lock_guard lock(history_mutex_);
  if (region.bytes != 0) history_.forget(region);
}

void WorkChecks::on_host_touched(uint64_t address, uint64_t now_ns) {
  const std::lock_guard lock(host_mutex_);
  ledger_.on_used(address, now_ns);
}

void WorkChecks::record_kept_allocations(uint64_t now_ns) {
  const std::lock_guard lock(host_mutex_);
  const std::vector<record::KeptAllocation> kept = ledger_.take_all(now_ns);
  if (!kept.empty()) host_.journal().add_lists({.kept_allocations = kept});
}

std::shared_ptr<WorkChecks::Ticket> WorkChecks::prepare(Operation& operation, Stream& stream, const SyncPoints& after,
                                                        const OperationTimes& times, int launch_order) {
  auto ticket = std::make_shared<Ticket>();
  if (!is_on_) return ticket;
  CheckedWork& work = *ticket->work;
  work.label = label_of(operation, times.host_site);
  work.label.launch = launch_order;
  work.is_host_call = std::holds_alternative<HostCall>(operation);
  ticket->stream = &stream;
  ticket->called_ns = times.called_ns;
  ticket->mark = lifetime_mark_of(operation);
  if (ticket->mark) ticket->marked = memory_.find(ticket->mark->address);
  const std::vector<uint64_t> addresses = addresses_in(operation);

  std::unique_lock lock(host_mutex_);
  work.point = order_.submit(stream.id(), stream.kind(), points_of(after));
  work.label.id = work.point.id;
  for (const uint64_t address : addresses) ledger_.on_used(address, times.called_ns);
  const auto* copy = std::get_if<Copy>(&operation);
  if (could_overlap(stream)) {
    ticket->coverage = Coverage::kAll;
  } else if (int& sampled = sampled_from_site_[work.label.host_site];
             sampled < kSampledFromOneSite && (copy == nullptr || !copy->is_awaited)) {
    ++sampled;
    ticket->coverage = Coverage::kSample;
  }
  auto* launch = std::get_if<KernelLaunch>(&operation);
  const std::shared_ptr<const CheckedWork> last =
      std::exchange(stream.last_launch, launch != nullptr ? ticket->work : nullptr);
  // CUB's merge sort reads its partitions before it waits, but their kernel lets nothing start until it has exited.
  if (launch != nullptr && launch->request.starts_early && !launch->request.kernel->info.is_library() && last &&
      last->log && ticket->coverage != Coverage::kNone && !order_.known_to_host()->covers(last->point.id)) {
    ticket->primary = last;
    launch->request.early_log = ticket->early_log =
        std::make_shared<observe::UseLog>(memory_, blocks_to_log(ticket->coverage, launch->request));
    ticket->early_log->ends_at_dependency_wait = true;
  }
  ticket->tells_uses = launch != nullptr && ledger_.has_growth();
  // A host function may use the results itself, or tell the host that they are there.
  const std::optional<VectorClock> known =
      work.is_host_call ? std::optional(order_.known_after(std::vector{work.point})) : std::nullopt;
  lock.unlock();

  if (known) watch_.on_wait(*known);
  if (launch != nullptr) {
    const uint64_t blocks = blocks_to_log(ticket->tells_uses ? Coverage::kAll : ticket->coverage, launch->request);
    if (blocks > 0 || has_host_memory_ || memory_.has_managed_memory()) {
      launch->request.use_log = work.log = std::make_shared<observe::UseLog>(memory_, blocks);
    }
  } else if (ticket->coverage != Coverage::kNone ||
             std::any_of(addresses.begin(), addresses.end(), [&](uint64_t address) {
               return memory_.is_host_address(address) && memory_.find(address).bytes != 0;
             })) {
    if (auto* call = std::get_if<LibraryCall>(&operation)) {
      call->used = work.used_by_library = std::make_shared<observe::UsedBytes>();
    } else {
      work.used = bytes_used_by(operation, memory_);
    }
  }
  ticket->watched = watch_.watch(operation, ticket->work);
  return ticket;
}

OrderPoint WorkChecks::point_of(const Ticket& ticket) { return ticket.work->point; }

std::unique_ptr<Task> WorkChecks::wrap(std::unique_ptr<Task> task, std::shared_ptr<Ticket> ticket) {
  return is_on_ ? std::make_unique<CheckedTask>(*this, std::move(task), std::move(ticket)) : std::move(task);
}

std::vector<OrderPoint> WorkChecks::work_before(const Stream* stream) {
  const std::lock_guard lock(host_mutex_);
  return stream != nullptr ? order_.work_before(stream->id(), stream->kind()) : order_.all_work();
}

void WorkChecks::on_wait(const SyncPoints& sync_points) {
  std::unique_lock lock(host_mutex_);
  const VectorClock known = order_.known_after(points_of(sync_points));
  lock.unlock();
  watch_.on_wait(known);
}

void WorkChecks::on_waited(const SyncPoints& sync_points) {
  const std::lock_guard lock(host_mutex_);
  order_.on_waited(points_of(sync_points));
}

void WorkChecks::on_start(Ticket& ticket) {
  ++running_;
  ticket.finished_before = finished_;
  if (ticket.work->is_host_call) on_waited({{.point = ticket.work->point}});
  watch_.on_start(*ticket.work, ticket.watched.get());
}

void WorkChecks::on_finish(Ticket& ticket) {
  --running_;
  CheckedWork& work = *ticket.work;
  if (work.log) {
    work.used = work.log->take();
    work.has_fenced = work.log->has_fenced();
    work.has_host_flag = std::any_of(work.used.begin(), work.used.end(), [&](const observe::UsedPage& page) {
      return is_for_flag(page.use) && memory_.is_host_address(page.address);
    });
  }
  if (work.used_by_library) work.used = std::move(*work.used_by_library);
  work.is_finished = true;
  watch_.on_finished(work);
  if (ticket.tells_uses || work.is_host_call) {
    const std::lock_guard lock(host_mutex_);
    ledger_.on_used(work.used, ticket.called_ns);
    // A host function may have waited for anything that the host has heard of.
    if (work.is_host_call) ticket.stream->heard_from_host = order_.known_to_host();
  }
  find_races(ticket);
  if (ticket.primary) {
    if (const auto race = find_early_access(*ticket.primary, work.label, ticket.early_log->take(), memory_))
      unconfirmed_.push_back(*race);
  }
  ++finished_;
  if (running_ > 0) return;
  for (const record::StreamRace& race : std::exchange(unconfirmed_, {}))
    host_.journal().add(&record::Profile::stream_races, race);
}

void WorkChecks::find_races(Ticket& ticket) {
  const CheckedWork& work = *ticket.work;
  if (!ticket.mark && !work.has_host_flag && (ticket.coverage == Coverage::kNone || work.used.empty())) return;
  OrderPoint point = work.point;
  if (const std::shared_ptr<const VectorClock>& heard = ticket.stream->heard_from_host) {
    auto both = std::make_shared<VectorClock>(*point.before);
    both->add(*heard);
    point.before = both;
  }
  const std::lock_guard lock(history_mutex_);
  AccessHistory::Races races;
  if (!ticket.mark) {
    const observe::UsedBytes sample =
        ticket.coverage == Coverage::kAll ? observe::UsedBytes{} : first_pages_of(work.used);
    races = history_.add({work.label, point, ticket.coverage == Coverage::kAll ? work.used : sample, work.has_fenced,
                          work.has_host_flag, finished_ != ticket.finished_before});
  } else if (!ticket.mark->is_free) {
    history_.allocate(work.label, ticket.marked);
  } else if (ticket.marked.bytes != 0) {
    races = history_.free(work.label, point, ticket.marked);
    if (memory_.find(ticket.marked.address).bytes == 0) history_.forget(ticket.marked);
  }
  if (work.has_host_flag) unconfirmed_.clear();
  unconfirmed_.insert(unconfirmed_.end(), races.begin(), races.end());
}

}  // namespace warpwhy::device
