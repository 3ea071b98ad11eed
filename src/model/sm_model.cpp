#include "model/sm_model.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "model/block_gates.h"
#include "model/block_room.h"
#include "model/bounds.h"
#include "model/branches.h"
#include "model/front_end.h"
#include "model/scheduler.h"
#include "model/uniform_reads.h"

namespace warpwhy::model {
namespace {

using record::MachineOp;
using record::Stall;
using record::Unit;

struct ResidentBlock {
  uint32_t live = 0, arrived = 0;
  double last_arrival = 0;
  BlockGates gates;
};

/// What is worked out once for an op.
struct OpFacts {
  size_t pipe = 0;
  double pipe_cycles = 0;
  double queue_cycles = 0;  ///< Where it uses the memory pipeline.
  FrontEndDelay front_end;
  bool is_private = false;  ///< It uses only what belongs to its scheduler.
  bool is_plain = false;    ///< It is arithmetic of a fixed latency, which nothing holds up on its way.
  double split_share = 0;
};

bool uses_memory_pipeline(Unit unit) {
  return unit == Unit::kMemory || unit == Unit::kAsyncCopy || unit == Unit::kShuffle || unit == Unit::kBarrier;
}

bool is_plain(const MachineOp& op, const FrontEndDelay& delay) {
  return op.unit <= Unit::kFp16 && op.signals == 0 && op.origin != record::Origin::kUniformConstant &&
         delay.fetch_share + delay.constant_misses + delay.constant_firsts == 0;
}

class Sm {
 public:
  Sm(const record::Workload& workload, const gpu::Gpu& gpu, const SmPlan& plan, MemorySystem memory)
      : workload_(workload),
        timing_(gpu.timing),
        plan_(plan),
        memory_(std::move(memory)),
        schedulers_(gpu.schedulers_per_sm / plan.alike_schedulers),
        room_(plan.resident_blocks, plan.most_blocks, plan.warps_per_block),
        residents_(plan.most_blocks),
        warps_(size_t{plan.most_blocks} * plan.warps_per_block),
        cold_until_(cold_start_cycles(workload, timing_)),
        now_(cold_until_),
        eviction_cycles_(plan.blocks > 1 ? eviction_cycles(workload, gpu) : 0),
        has_bulk_loads_(plan.warps_per_block == workload.warps_per_block &&
                        std::ranges::any_of(workload.sites, &record::SiteTraffic::bulk_copies)),
        has_copy_groups_(std::ranges::count(workload.ops, Unit::kAsyncCommit, &MachineOp::unit) > 0) {
    const std::vector<FrontEndDelay> delays = front_end_delays(workload, timing_);
    for (const MachineOp& op : workload.ops) {
      facts_.push_back({static_cast<size_t>(pipe_of(op.unit, timing_)), pipe_cycles(op, gpu),
                        op.site >= 0 ? memory_.queue_cycles(op.site) : pipeline_cycles(op, workload_, timing_),
                        delays[facts_.size()], op.site < 0 && !uses_memory_pipeline(op.unit) && !jumps_far(op),
                        is_plain(op, delays[facts_.size()])});
    }
    for (const record::CodeNode& node : workload.nodes) {
      const auto ops = ops_of(workload, node);
      if (!node.is_loop() && node.split_share > 0) {
        OpFacts& branch = facts_[node.first_op + node.op_count - 1];
        branch.split_share = node.split_share;
        branch.is_private = false;
      }
      multiplies_.push_back(std::ranges::count(ops, Unit::kTensor, &MachineOp::unit) > 0);
    }
    const bool warps_meet = has_bulk_loads_ || std::ranges::count(workload.ops, Unit::kBarrier, &MachineOp::unit) > 0;
    lead_ = warps_meet ? timing_.barrier_latency : timing_.block_turnaround_cycles;
    outcome_.lost.resize(workload.lines.size());
    queued_.resize(workload.lines.size());
  }

  SmOutcome simulate() {
    plan_next_start();
    while (true) {
      Scheduler& scheduler = earliest_scheduler();
      if (next_start_ == kNever && scheduler.next_issue == kNever) break;
      now_ = std::max(now_, std::min(next_start_, scheduler.next_issue));
      if (next_start_ <= scheduler.next_issue) {
        start_block();
      } else {
        issue_for_a_while(scheduler);
      }
    }
    outcome_.draining = std::max(0.0, memory_.drained_at() - outcome_.cycles);
    if (elapsed_ > 0) outcome_.stretch = elapsed_in_full_ / elapsed_;
    blame_full_queues();
    return std::move(outcome_);
  }

 private:
  /// It has no branch, as the host could not foresee one.
  Scheduler& earliest_scheduler() {
    size_t best = 0;
    for (size_t index = 1; index < schedulers_.size(); ++index) {
      const Scheduler &own = schedulers_[index], &other = schedulers_[best];
      const int wins_tie = static_cast<int>(own.next_issue == other.next_issue) &
                           static_cast<int>(own.last_request < other.last_request);
      best += (index - best) * (static_cast<int>(own.next_issue < other.next_issue) | wins_tie);
    }
    return schedulers_[best];
  }

  /// Whichever request comes next waits at a full queue, but the lines to change are those that filled it.
  void blame_full_queues() {
    constexpr auto kQueue = static_cast<size_t>(Stall::kMemoryQueue);
    const double queued = std::reduce(queued_.begin(), queued_.end());
    if (queued == 0) return;
    double waited = 0;
    for (const auto& line : outcome_.lost) waited += line[kQueue];
    for (size_t line = 0; line < queued_.size(); ++line) outcome_.lost[line][kQueue] = waited * queued_[line] / queued;
  }

  /// That time stands for as much as the node of the warp that ends it. Warps that only wait for their turn do not
  /// count.
  void count_time_since_last_issue(Scheduler& scheduler, const ModelWarp& warp, double now) {
    const double cycles = now - std::max(std::exchange(scheduler.issued_at, now), cold_until_);
    elapsed_ += cycles;
    elapsed_in_full_ += cycles * warp.stands_for;
  }

  /// One unit starts the blocks of all SMs. It holds each SM to its share over a few starts, and not at every one.
  void plan_next_start() {
    constexpr size_t kLongestBurst = 4;
    const std::vector<double>& starts = outcome_.block_starts;
    const size_t burst = std::clamp<size_t>(plan_.resident_blocks / 2, 1, kLongestBurst);
    double paced = 0;
    if (const size_t recent = std::min(starts.size(), burst); recent > 0)
      paced =
          std::max(starts.back(), starts[starts.size() - recent] + static_cast<double>(recent) * plan_.start_interval);
    next_start_ = starts.size() == plan_.blocks ? kNever : std::max(paced, room_.next_opening());
  }

  void start_block() {
    const double now = next_start_;
    const uint32_t resident_index = room_.admit();
    const auto block = static_cast<uint32_t>(outcome_.block_starts.size());
    outcome_.block_starts.push_back(now);
    // Each block starts at another scheduler, so that the first warps of all blocks do not share one.
    const uint32_t first_scheduler =
        plan_.warps_per_block % schedulers_.size() == 0 ? resident_index : resident_index * plan_.warps_per_block;
    residents_[resident_index] = {.live = plan_.warps_per_block};
    for (uint32_t index = 0; index < plan_.warps_per_block; ++index) {
      const uint32_t place = resident_index * plan_.warps_per_block + index;
      ModelWarp& warp = warps_[place];
      warp.path = plan_.path(block, index);
      warp.op = warp.node_end = nullptr;
      warp.next_node = 0;
      warp.resident = resident_index;
      warp.scheduler = (index + first_scheduler) % schedulers_.size();
      warp.started_at = now + index * plan_.alike_schedulers * timing_.warp_start_cycles;
      warp.accounted_to = std::max(warp.started_at, cold_until_);
      warp.own_stall = {warp.accounted_to};
      warp.scoreboards = {};
      warp.copy_groups.clear();
      warp.multiplies = std::ranges::any_of(warp.path, [this](uint32_t node) { return multiplies_[node]; });
      warp.product_groups.clear();
      warp.number = (plan_.seed * plan_.blocks + block) * plan_.warps_per_block + index;
      warp.requests_made.assign(workload_.sites.size(), 0);
      std::vector<ModelWarp*>& rivals = schedulers_[warp.scheduler].warps;
      rivals.insert(takes_turns() ? rivals.end() : rivals.begin(), &warp);
      fetch_next(warp);
    }
    plan_next_start();
  }

  const double& unit_of(const Scheduler& scheduler, const MachineOp& op) const {
    static constexpr double kAlways = 0;
    if (op.tensor.is_async) return kAlways;
    return uses_memory_pipeline(op.unit) ? memory_.accepts_at(op) : scheduler.unit_free_at[facts_of(op).pipe];
  }

  const OpFacts& facts_of(const MachineOp& op) const { return facts_[&op - workload_.ops.data()]; }

  /// Where it takes most of a scheduler's warps to cover one result, as up to Kepler, they issue in turn.
  bool takes_turns() const { return timing_.arithmetic_latency >= timing_.round_robin_warps * timing_.issue_cycles; }

  /// No other scheduler can wake a warp sooner than a barrier or a new block does. Until then this one may run ahead of
  /// them, as far as it needs nothing that they share.
  void issue_for_a_while(Scheduler& scheduler) {
    const double horizon = scheduler.next_issue + lead_;
    for (bool is_ahead = false; !is_ahead || scheduler.next_issue < std::min(horizon, next_start_); is_ahead = true) {
      const double now = std::max(scheduler.next_issue, scheduler.free_at);
      ModelWarp* warp = scheduler.choose(now);
      if (warp == nullptr) continue;
      const bool is_private = facts_of(*warp->op).is_private;
      if (is_ahead && !is_private) return;
      if (takes_turns()) scheduler.move_to_back(warp);
      issue(scheduler, *warp, now);
      if (is_private) continue;
      for (Scheduler& other : schedulers_) other.note_full_queue(memory_.accepts_any_at());
    }
  }

  [[gnu::always_inline]] inline void charge(ModelWarp& warp, double until, Stall cause, uint32_t line) {
    if (until <= warp.accounted_to) return;
    outcome_.lost[line][static_cast<size_t>(cause)] += (until - warp.accounted_to) * warp.stands_for;
    if (warp.multiplies) {
      const double idle_from = schedulers_[warp.scheduler].unit_free_at[static_cast<size_t>(Unit::kTensor)];
      outcome_.tensor_idle[static_cast<size_t>(cause)] +=
          std::max(0.0, until - std::max(warp.accounted_to, idle_from)) * warp.stands_for;
    }
    warp.accounted_to = until;
  }

  void issue(Scheduler& scheduler, ModelWarp& warp, double now) {
    const MachineOp& op = *warp.op;
    const OpFacts& facts = facts_of(op);
    const double pipe = facts.pipe_cycles;
    charge(warp, warp.own_stall.until, warp.own_stall.cause, warp.own_stall.line);
    charge(warp, warp.longest_wait.until, warp.longest_wait.cause, warp.longest_wait.line);
    if (uses_memory_pipeline(op.unit)) {
      charge(warp, *warp.unit_free_at, Stall::kMemoryQueue, op.line);
      queued_[op.line] += warp.stands_for * facts.queue_cycles;
      scheduler.last_request = now;
    } else if (pipe > timing_.issue_cycles && !op.tensor.is_async) {
      charge(warp, *warp.unit_free_at, Stall::kPipeBusy, op.line);
    }
    charge(warp, now, Stall::kNotSelected, op.line);
    charge(warp, now + std::min<double>(op.stall, 1), Stall::kIssuing, op.line);
    count_time_since_last_issue(scheduler, warp, now);

    scheduler.next_issue = scheduler.free_at = now + (op.stall > 0 ? timing_.issue_cycles : 0);
    scheduler.read_registers(op, scheduler.last == &warp ? op.reused : record::BankReads{}, now, timing_);
    scheduler.last = &warp;
    scheduler.turns_to_another = op.yields || takes_turns();
    double& unit_free_at = scheduler.unit_free_at[facts.pipe];
    if (op.tensor.is_async) {
      unit_free_at = queue_product(warp, op, std::max(unit_free_at, now) + pipe, now);
    } else {
      // A unit that is wider than a warp can also take the second instruction of a dual issue.
      unit_free_at = pipe < timing_.issue_cycles ? now : now + pipe;
    }
    warp.own_stall = {now + op.stall, Stall::kDependency, op.line};
    if (facts.is_plain) {
      ++warp.op;
      return fetch_next(warp);
    }
    wait_for_front_end(scheduler, warp, op, now);
    const Wait result = execute(warp, op, now);
    if (op.signals != 0) {
      Wait& scoreboard = warp.scoreboards[std::countr_zero(op.signals)];
      if (result.until > scoreboard.until) scoreboard = result;
    }
    ++warp.op;
    if (op.unit == Unit::kBarrier && !is_partial(op)) return arrive(warp, result);
    if (op.unit == Unit::kBarrier || (op.unit == Unit::kMemory && has_bulk_loads_)) return meet_gate(warp, op, result);
    fetch_next(warp);
  }

  void wait_for_front_end(Scheduler& scheduler, ModelWarp& warp, const MachineOp& op, double now) const {
    const FrontEndDelay& delay = facts_of(op).front_end;
    if (delay.fetch_share > 0) {
      scheduler.next_issue = scheduler.free_at =
          std::max(scheduler.free_at, now + delay.fetch_share * timing_.fetch_issue_cycles);
      warp.own_stall.until = std::max(warp.own_stall.until, now + delay.fetch_share * timing_.fetch_latency);
    }
    if (const double cycles = delay.constant_cycles(timing_, scheduler.warps.size()); cycles > 0)
      warp.own_stall = {warp.own_stall.until + cycles, Stall::kSharedMemory, op.line};
    if (eviction_cycles_ > 0 && op.origin == record::Origin::kUniformConstant) {
      scheduler.uniform_free_at = std::max(scheduler.uniform_free_at, now) + eviction_cycles_;
      warp.own_stall = {std::max(warp.own_stall.until, scheduler.uniform_free_at), Stall::kSharedMemory, op.line};
    }
  }

  /// A request's random numbers go with its warp, and not with the order of issue: a small change to the workload
  /// reorders the warps, and must not draw them all anew.
  double request(ModelWarp& warp, const MachineOp& op, double now) {
    return memory_.access(op.site, warp.number, warp.requests_made[op.site]++, now);
  }

  bool is_taken(const ModelWarp& warp) const {
    if (warp.op->passes > 0) return true;
    if (warp.op + 1 != warp.node_end || warp.next_node == warp.path.size()) return false;
    return workload_.nodes[warp.path[warp.next_node]].address !=
           workload_.nodes[warp.path[warp.next_node - 1]].end_address;
  }

  /// The soonest that a load's values can be in their registers.
  double bring_back(const ModelWarp& warp, const MachineOp& op, bool is_near, double begins_at, double now) {
    const double passes = memory_.data_passes(op.site);
    const double way_back = schedulers_[warp.scheduler].return_values(passes, now, timing_);
    const double own_way = (passes - 1) * timing_.load_return_cycles;
    const double as_a_hit =
        std::max(now + way_back, begins_at + own_way) + (is_near ? timing_.shared_latency : timing_.l1_latency);
    return workload_.sites[op.site].trails ? std::max(as_a_hit, warp.loaded_at + passes) : as_a_hit;
  }

  void branch(ModelWarp& warp, const MachineOp& op, double now) {
    Scheduler& scheduler = schedulers_[warp.scheduler];
    if (is_taken(warp)) {
      warp.own_stall = {std::max(warp.own_stall.until, now + jump_cycles(op, timing_)), Stall::kBranch, op.line};
      scheduler.move_behind_its_block(&warp);
    }
    // A bulk copy waits for the one before it to pass through the memory pipeline.
    if (op.origin == record::Origin::kLaneLoop) warp.own_stall.until += timing_.shared_latency;
    const double splits = facts_of(op).split_share;
    if (splits == 0 && !jumps_far(op)) return;
    const BranchCost cost = cost_of_ways(op, splits, timing_);
    const double waited = memory_.pass_through_constant_unit(cost.unit_cycles * plan_.alike_schedulers, now) - now;
    warp.own_stall = {warp.own_stall.until + waited + cost.latency, Stall::kBranch, op.line};
    scheduler.next_issue = scheduler.free_at += cost.issue_cycles;
  }

  Wait execute(ModelWarp& warp, const MachineOp& op, double now) {
    const auto after = [&](double cycles) { return Wait{now + cycles, Stall::kDependency, op.line}; };
    switch (op.unit) {
      case Unit::kMemory: {
        const record::Space space = workload_.sites[op.site].space;
        const bool is_near = space == record::Space::kShared || space == record::Space::kConstant;
        const double begins_at = std::max(now, memory_.pipeline_free_at());
        double done_at = request(warp, op, now);
        // Fetches return in order, and are awaited by their number, like groups of copies.
        if (space == record::Space::kTexture && !has_copy_groups_) warp.copy_groups.push_back(done_at);
        // Loads from shared memory return in order, and so only the last of a run has a scoreboard.
        const bool has_values = op.signals != 0 || space == record::Space::kShared;
        if (has_values && workload_.sites[op.site].kind == record::AccessKind::kLoad)
          done_at = std::max(done_at, bring_back(warp, op, is_near, begins_at, now));
        if (op.signals != 0 && !is_near) warp.loaded_at = std::max(warp.loaded_at, done_at);
        return {done_at, is_near ? Stall::kSharedMemory : Stall::kGlobalMemory, op.line};
      }
      case Unit::kShuffle:
        if (op.origin == record::Origin::kMatch) return after_match(op, now);
        return {memory_.pass_through(facts_of(op).queue_cycles, timing_.shuffle_latency, now), Stall::kSharedMemory,
                op.line};
      case Unit::kBarrier: {
        const bool is_wide = op.origin == record::Origin::kClusterBarrier && workload_.cluster_blocks > 1;
        const double latency = is_wide ? timing_.cluster_barrier_latency : timing_.barrier_latency;
        const double passed_at = memory_.pass_through(facts_of(op).queue_cycles, latency, now);
        return {std::max(passed_at, memory_.pass_through_constant_unit(timing_.barrier_arrival_cycles, now) + latency),
                Stall::kBarrier, op.line};
      }
      case Unit::kFence: warp.own_stall = after_fence(op, now); break;
      case Unit::kBranch: branch(warp, op, now); break;
      case Unit::kAsyncCopy:
      case Unit::kAsyncCommit:
      case Unit::kAsyncWait: follow_copies(warp, op, now); break;
      case Unit::kBulkCopy: start_bulk_copy(warp, op, now); break;
      case Unit::kTensorWait: wait_for_groups(warp, op, warp.product_groups, Stall::kPipeBusy); break;
      case Unit::kRegisterRead: return after(timing_.constant_latency);
      case Unit::kFp64: return after(timing_.fp64_latency);
      case Unit::kConvert64:
      case Unit::kConvert: return after(timing_.convert_latency);
      case Unit::kSpecial: return after(timing_.special_latency);
      default: break;
    }
    return after(timing_.arithmetic_latency);
  }

  Wait after_match(const MachineOp& op, double now) {
    const double begins_at = memory_.pass_through_constant_unit(op.passes * timing_.constant_address_cycles, now);
    return {memory_.pass_through(facts_of(op).queue_cycles, timing_.shuffle_latency, now) + begins_at - now +
                (op.passes - 1) * timing_.match_value_latency,
            Stall::kSharedMemory, op.line};
  }

  Wait after_fence(const MachineOp& op, double now) const {
    if (op.passes == 0) return {now + timing_.shared_latency, Stall::kSharedMemory, op.line};
    if (op.origin == record::Origin::kClusterBarrier)
      return {now + timing_.cluster_fence_latency, Stall::kBarrier, op.line};
    return {now + timing_.fence_latency, Stall::kGlobalMemory, op.line};
  }

  void follow_copies(ModelWarp& warp, const MachineOp& op, double now) {
    if (op.unit == Unit::kAsyncCopy) warp.copies_done_at = std::max(warp.copies_done_at, request(warp, op, now));
    if (op.unit == Unit::kAsyncCommit) warp.copy_groups.push_back(warp.copies_done_at);
    if (op.unit == Unit::kAsyncWait) wait_for_groups(warp, op, warp.copy_groups, Stall::kGlobalMemory);
  }

  void start_bulk_copy(ModelWarp& warp, const MachineOp& op, double now) {
    const double done_at = memory_.copy_in_bulk(op.site, warp.number, warp.requests_made[op.site]++, now);
    if (workload_.sites[op.site].kind != record::AccessKind::kLoad) {
      warp.copies_done_at = std::max(warp.copies_done_at, done_at);
      return;
    }
    residents_[warp.resident].gates.add_load(place_of(warp), memory_.bulk_copies(op.site), done_at);
    open_gates(residents_[warp.resident]);
  }

  uint32_t place_of(const ModelWarp& warp) const { return static_cast<uint32_t>(&warp - warps_.data()); }

  bool is_partial(const MachineOp& barrier) const {
    return barrier.barrier_warps > 0 && barrier.barrier_warps < plan_.warps_per_block;
  }

  void meet_gate(ModelWarp& warp, const MachineOp& op, const Wait& result) {
    BlockGates& gates = residents_[warp.resident].gates;
    const bool waits = op.unit == Unit::kBarrier ? gates.arrive(place_of(warp), op, result.until)
                                                 : gates.use_mbarrier(place_of(warp), workload_.sites[op.site].pipeline,
                                                                      memory_.bulk_copies(op.site), result.until);
    if (waits) warp.ready_at = kNever;
    if (!waits) fetch_next(warp);
    open_gates(residents_[warp.resident]);
  }

  void open_gates(ResidentBlock& resident) {
    while (const auto opening = resident.gates.open_one(resident.arrived + resident.gates.waiting() == resident.live)) {
      ModelWarp& warp = warps_[opening->warp];
      const double time = std::max(now_, opening->time);
      if (time > warp.own_stall.until) warp.own_stall = {time, opening->cause, warp.own_stall.line};
      fetch_next(warp);
    }
  }

  /// A wgmma ends when the tensor core is through with it, and shared memory has given its operands.
  double queue_product(ModelWarp& warp, const MachineOp& op, double multiplied_at, double now) {
    const double read_at = op.site >= 0 ? request(warp, op, now) - timing_.shared_latency : now;
    const double end = std::max(multiplied_at, read_at);
    if (op.passes > 0) warp.products_done_at = end + timing_.wgmma_latency;
    if (op.tensor.ends_group) warp.product_groups.push_back(warp.products_done_at);
    return end;
  }

  /// Waits until no more than the op's number of them are pending.
  static void wait_for_groups(ModelWarp& warp, const MachineOp& op, std::vector<double>& groups, Stall cause) {
    if (groups.size() <= op.passes) return;
    const auto pending = groups.end() - op.passes;
    warp.own_stall = {std::max(warp.own_stall.until, *std::max_element(groups.begin(), pending)), cause, op.line};
    groups.erase(groups.begin(), pending);
  }

  [[gnu::always_inline]] inline void fetch_next(ModelWarp& warp) {
    if (warp.op == warp.node_end) {
      if (warp.next_node == warp.path.size()) return finish(warp);
      warp.stands_for = 1 / plan_.kept[warp.path[warp.next_node]];
      const record::CodeNode& node = workload_.nodes[warp.path[warp.next_node++]];
      warp.op = &workload_.ops[node.first_op];
      warp.node_end = warp.op + node.op_count;
    }
    warp.longest_wait.until = 0;
    for (uint32_t waits = warp.op->waits; waits != 0; waits &= waits - 1) {
      const Wait& scoreboard = warp.scoreboards[std::countr_zero(waits)];
      if (scoreboard.until > warp.longest_wait.until) warp.longest_wait = scoreboard;
    }
    // A predicate from a slow unit, such as the one that checks a division, has some way to go to a branch.
    if (warp.op->unit == Unit::kBranch && warp.op->waits != 0) warp.longest_wait.until += timing_.predicate_latency;
    warp.ready_at = std::max(warp.own_stall.until, warp.longest_wait.until);
    Scheduler& scheduler = schedulers_[warp.scheduler];
    warp.unit_free_at = &unit_of(scheduler, *warp.op);
    const bool is_queued = uses_memory_pipeline(warp.op->unit);
    warp.never_if_queued = is_queued ? kNever : 0;
    warp.never_unless_queued = is_queued ? 0 : kNever;
    scheduler.stalled = {};
    scheduler.next_issue = std::min(scheduler.next_issue, std::max(warp.ready_at, scheduler.free_at));
  }

  void arrive(ModelWarp& warp, const Wait& passage) {
    ResidentBlock& resident = residents_[warp.resident];
    warp.ready_at = kNever;
    warp.is_at_barrier = true;
    warp.own_stall = passage;
    ++resident.arrived;
    resident.last_arrival = std::max(resident.last_arrival, passage.until);
    open_barrier_if_complete(warp.resident);
  }

  void open_barrier_if_complete(uint32_t resident_index) {
    ResidentBlock& resident = residents_[resident_index];
    open_gates(resident);
    if (resident.arrived == 0 || resident.arrived < resident.live) return;
    resident.arrived = 0;
    for (uint32_t index = 0; index < plan_.warps_per_block; ++index) {
      ModelWarp& warp = warps_[resident_index * plan_.warps_per_block + index];
      if (!std::exchange(warp.is_at_barrier, false)) continue;
      warp.own_stall.until = resident.last_arrival;
      fetch_next(warp);
    }
  }

  void finish(ModelWarp& warp) {
    const double now = warp.own_stall.until;
    warp.ready_at = kNever;
    std::erase(schedulers_[warp.scheduler].warps, &warp);
    outcome_.warp_cycles += now - warp.started_at;
    outcome_.cycles = std::max(outcome_.cycles, now);
    ResidentBlock& resident = residents_[warp.resident];
    resident.last_arrival = std::max(resident.last_arrival, now);
    room_.end_warp();
    if (--resident.live > 0) return open_barrier_if_complete(warp.resident);
    room_.end_block(warp.resident, resident.last_arrival + timing_.block_turnaround_cycles);
    plan_next_start();
  }

  const record::Workload& workload_;
  const gpu::Timing& timing_;
  const SmPlan& plan_;
  MemorySystem memory_;
  std::vector<Scheduler> schedulers_;
  BlockRoom room_;
  std::vector<ResidentBlock> residents_;
  std::vector<ModelWarp> warps_;
  std::vector<OpFacts> facts_;    ///< This is indexed like Workload::ops.
  std::vector<bool> multiplies_;  ///< For each node, whether it uses the tensor cores.
  std::vector<double> queued_;    ///< For each line, the cycles for which its requests occupied a queue.
  double cold_until_, now_, eviction_cycles_, next_start_ = 0;
  bool has_bulk_loads_;  ///< A warp that runs without the rest of its block has none to wait for.
  bool has_copy_groups_;
  double lead_ = 0;  ///< How far a scheduler may run ahead of the others.
  double elapsed_ = 0, elapsed_in_full_ = 0;
  SmOutcome outcome_;
};

}  // namespace

SmOutcome simulate_sm(const record::Workload& workload, const gpu::Gpu& gpu, const SmPlan& plan, MemorySystem memory) {
  return Sm(workload, gpu, plan, std::move(memory)).simulate();
}

}  // namespace warpwhy::model
