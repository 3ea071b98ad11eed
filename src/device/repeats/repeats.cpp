#include "device/repeats/repeats.h"

#include <algorithm>

#include "device/repeats/repeatable_code.h"
#include "observe/definedness/global_definedness.h"

namespace warpwhy::device {
namespace {

constexpr size_t kMostLaunchHistories = 1 << 14, kMostTransitions = 4;
constexpr uint64_t kMostKeptBytes = 256 << 20;
/// A digest reads about this much in the time that a thread's instruction takes, and a launch's start the second.
constexpr uint64_t kDigestedForAnInstruction = 4, kDigestedForALaunch = 256 << 10;

WideDigest key_of(const LaunchRequest& request) {
  // A new member fails to compile here, since it belongs in the key if it changes what the launch does.
  const auto& [kernel, grid, block, dynamic_shared_bytes, carveout_percent, cooperative, parameters, start_ns,
               most_blocks, is_estimate, order, stack_limit, use_log, may_use_host_memory, cluster, starts_early,
               early_log] = request;
  const Dim3 in_cluster = cluster.value_or(Dim3{0, 0, 0});
  const WideDigest arguments = wide_digest_of(parameters);
  const auto words = std::to_array<uint64_t>(
      {reinterpret_cast<uint64_t>(kernel->code.get()), grid.x, grid.y, grid.z, block.x, block.y, block.z,
       dynamic_shared_bytes, static_cast<uint64_t>(carveout_percent), stack_limit, may_use_host_memory ? 1U : 0U,
       in_cluster.x, in_cluster.y, in_cluster.z, arguments[0], arguments[1]});
  return wide_digest_of(std::as_bytes(std::span(words)));
}

/// It takes two watched launches in a row to confirm a change.
bool is_worth_watching(uint64_t executed_in_a_row) {
  constexpr uint64_t kFirstTries = 3, kPause = 32;
  return executed_in_a_row > 0 && (executed_in_a_row <= kFirstTries || executed_in_a_row % kPause < 2);
}

bool uses_host_memory(const MemoryState& state) {
  return std::ranges::any_of(state, &AllocationState::is_host_visible);
}

/// Only values can be put back, and only where the host cannot be writing others beside them.
bool can_restore(const AllocationState& before, const AllocationState& after) {
  return before == after || (!before.is_host_visible && before.definedness == after.definedness &&
                             before.missed_address == after.missed_address);
}

/// Roughly, with the workloads that will be made of it.
uint64_t bytes_in(const LaunchOutcome& outcome) {
  constexpr uint64_t kForAnInstruction = 1024, kForAGranule = 256;
  const record::LaunchTrace& trace = outcome.trace.launch;
  uint64_t bytes = outcome.result.output.size() + outcome.trace.kernel->line_of.size() * kForAnInstruction +
                   trace.granules.size() * kForAGranule;
  for (const record::BlockTrace& block : trace.sampled_blocks) {
    for (const record::WarpTrace& warp : block.warps) {
      bytes += warp.requests.capacity() * sizeof(record::TracedRequest) +
               warp.lines.capacity() * sizeof(record::TouchedLine) + warp.segment_counts.size() * sizeof(uint32_t);
    }
  }
  if (!outcome.uses) return bytes;
  for (const observe::UsedPage& page : outcome.uses->used)
    bytes += sizeof page + (page.bytes.has_bitmap() ? sizeof(observe::PageBytes::Bitmap) : 0);
  return bytes;
}

}  // namespace

Repeats::History& Repeats::history_of(const WideDigest& key, const Kernel& kernel) {
  if (histories_.size() > kMostLaunchHistories || kept_bytes_ > kMostKeptBytes) {
    histories_.clear();
    kept_bytes_ = 0;
  }
  return histories_.try_emplace(key, History{.code = kernel.code}).first->second;
}

void Repeats::add(History& history, Transition transition, const std::shared_ptr<LaunchOutcome>& outcome) {
  std::vector<Transition>& all = history.transitions;
  auto replaced = std::ranges::find(all, transition.before, &Transition::before);
  const bool is_confirmed = replaced != all.end() && replaced->after == transition.after;
  if (replaced == all.end() && all.size() == kMostTransitions) replaced = all.begin();
  if (replaced != all.end()) {
    kept_bytes_ -= replaced->kept_bytes;
    all.erase(replaced);
  }
  if (is_confirmed || transition.before == transition.after) keep(transition, outcome);
  all.push_back(std::move(transition));
}

void Repeats::keep(Transition& transition, const std::shared_ptr<LaunchOutcome>& outcome) {
  if (!std::ranges::equal(transition.before, transition.after, can_restore)) return;
  std::vector<sim::Region> changed;
  uint64_t bytes = bytes_in(*outcome);
  for (size_t at = 0; at < transition.after.size(); ++at) {
    const AllocationState& after = transition.after[at];
    bytes += changed.emplace_back(after == transition.before[at] ? sim::Region{} : memory_.find(after.address)).bytes;
  }
  if (bytes > kMostKeptBytes / 2) return;
  for (const sim::Region& region : changed) transition.written.emplace_back(region.data, region.data + region.bytes);
  transition.outcome = outcome;
  kept_bytes_ += transition.kept_bytes = bytes;
}

Repeats::Attempt::Attempt(Repeats& repeats, const LaunchRequest& request, const sim::Program& program,
                          bool checks_races)
    : repeats_(repeats), request_(request), program_(program) {
  // A cooperative launch allocates its barrier.
  if (!repeats.is_on_ || request.cooperative || request.most_blocks != 0) return;
  key_ = key_of(request);
  History& history = repeats.history_of(*key_, *request.kernel);
  if (!is_worth_watching(history.executed_in_a_row++)) return;
  for (auto earlier = history.transitions.rbegin(); earlier != history.transitions.rend(); ++earlier) {
    if (!repeat(*earlier, checks_races)) continue;
    history.executed_in_a_row = 1;
    return;
  }
  if (!depends_only_on_memory(program)) return;
  watched_.emplace(repeats.memory_, repeats.states_,
                   kDigestedForALaunch + kDigestedForAnInstruction * history.thread_instructions);
  writes_ = repeats.states_.writes();
  undefined_reads_ = undefined_reads();
}

bool Repeats::Attempt::repeat(const Transition& transition, bool checks_races) {
  if (!transition.outcome || (checks_races && !transition.outcome->result.execution.races_checked)) return false;
  const std::optional<observe::UseLog::Contents>& uses = transition.outcome->uses;
  observe::UseLog* log = request_.use_log.get();
  if (log != nullptr && !(uses && log->can_take(*uses, uses_host_memory(transition.before)))) return false;
  if (!repeats_.states_.holds(transition.before)) return false;

  for (size_t at = 0; at < transition.written.size(); ++at) {
    if (!transition.written[at].empty()) repeats_.states_.restore(transition.after[at], transition.written[at]);
  }
  if (log != nullptr) log->fill_from(*uses);
  earlier_ = transition.outcome;
  ++repeats_.count_;
  return true;
}

uint64_t Repeats::Attempt::undefined_reads() const {
  return repeats_.definedness_ != nullptr ? repeats_.definedness_->causes().additions() : 0;
}

sim::Memory& Repeats::Attempt::memory() {
  if (watched_) return *watched_;
  return repeats_.memory_;
}

void Repeats::Attempt::on_turn_start() {
  if (watched_ && repeats_.states_.writes() != writes_) watched_->give_up();  // Another stream has had a turn.
}

void Repeats::Attempt::on_turn_end() {
  repeats_.states_.on_write_anywhere();
  writes_ = repeats_.states_.writes();
}

void Repeats::Attempt::on_finished(const std::shared_ptr<LaunchOutcome>& outcome) {
  if (!key_) return;
  const record::Execution& execution = outcome->result.execution;
  History& history = repeats_.history_of(*key_, *request_.kernel);
  history.thread_instructions = execution.totals.thread_instructions;
  const std::optional<MemoryState> before = watched_ ? watched_->state_before() : std::nullopt;
  // A read of undefined bytes is remembered with its launch, to be named in a later finding.
  const bool has_failed = outcome->result.error != DeviceError::kNone || !execution.faults.empty();
  if (!before || has_failed || undefined_reads() != undefined_reads_) return;
  if (uses_host_memory(*before) && may_poll_global_memory(program_)) return;

  Transition transition{.before = *before};
  for (const AllocationState& allocation : *before) {
    const std::optional<AllocationState> after = repeats_.states_.state_at(allocation.address);
    if (!after) return;
    transition.after.push_back(*after);
  }
  if (request_.use_log) outcome->uses = request_.use_log->contents();
  repeats_.add(history, std::move(transition), outcome);
}

}  // namespace warpwhy::device
