// The checker's part that follows values through registers, branches and shuffles.
#include "observe/definedness/definedness_checker.h"

#include "sim/exec/guards.h"
#include "sim/instructions/collective.h"
#include "sim/lower/draft.h"

namespace warpwhy::observe {
namespace {

/// Where each lane of a collective has its operands. Lanes may have come to it from different places.
struct CollectivePlace {
  const sim::Frame* frame;
  const sim::Op* op;
};

std::array<CollectivePlace, sim::kLanes> places_of(const sim::Step& step) {
  std::array<CollectivePlace, sim::kLanes> places;
  places.fill({step.warp->frame, step.op});
  for (const sim::Path& path : step.warp->paths) {
    if (path.state != sim::Path::State::kAtCollective) continue;
    sim::for_each_lane(path.lanes, [&](int lane) { places[lane] = {path.frame, path.end}; });
  }
  return places;
}

sim::Mask lanes_with_absent_source(const sim::Step& shuffle, const std::array<int32_t, sim::kLanes>& sources) {
  const auto* members = shuffle.in<sim::Mask>(sim::kMembers);
  sim::Mask lanes = 0;
  sim::for_each_lane(shuffle.mask, [&](int lane) {
    // A caller that its own mask leaves out is reported as that.
    const sim::Mask present = ((members[lane] >> lane) & 1) != 0 ? members[lane] & shuffle.mask : sim::kAllLanes;
    lanes |= ((~present >> sources[lane]) & 1) << lane;
  });
  return lanes;
}

}  // namespace

DefinednessChecker::DefinednessChecker(const KernelCode& kernel, GlobalDefinedness& global, int launch)
    : Observer({sim::Topic::kAccesses, sim::Topic::kCollectives}),
      kernel_(kernel),
      program_(*kernel.program),
      global_(global),
      launch_(launch),
      memory_(global, program_.sites.size()),
      facts_(kernel),
      propagation_(program_) {}

DefinednessChecker::SteppedWarp& DefinednessChecker::state_of(const sim::Warp& warp) {
  if (&warp != last_warp_) {
    last_warp_ = &warp;
    last_state_ = &warps_[&warp];
  }
  return *last_state_;
}

RegisterMarks& DefinednessChecker::marks_of(const sim::Warp& warp, const sim::Frame* frame) {
  if (frame != last_frame_) {
    last_frame_ = frame;
    last_marks_ = &frames_[frame];
  }
  const uint64_t serial = state_of(warp).serial;
  if (std::exchange(last_marks_->serial, serial) != serial) last_marks_->marks.clear();
  return last_marks_->marks;
}

void DefinednessChecker::start_stepping(const sim::Warp& warp) {
  if (is_stepped(warp)) return;
  state_of(warp) = {++serials_};
  single_step(warp, *this, true);
}

void DefinednessChecker::use(const sim::Warp& warp, int lane, uint32_t instruction, Taint taint, record::UseKind kind) {
  uses_.offer(taint.cause(), rank_of(warp, lane), [&] {
    return Use{taint.cause(), kind, thread_at(kernel_, warp, lane, instruction).source};
  });
}

bool DefinednessChecker::on_block_start(const sim::Block& block) {
  memory_.start(block);
  if (block.warps.front().shared.bytes > 0) watch_shared_loads(block, *this, true);
  if (warps_.empty()) return false;
  for (const sim::Warp& warp : block.warps) state_of(warp).serial = 0;
  return false;
}

bool DefinednessChecker::on_segment(const sim::Warp& warp, uint32_t segment, sim::Mask lanes) {
  SteppedWarp& state = state_of(warp);
  RegisterMarks& marks = marks_of(warp, warp.frame);
  for (OpenBranch& open : state.branches) {
    if (open.frame != warp.frame || kernel_.meeting_points[open.branch] != segment) continue;
    for (const std::pair<sim::Slot, uint64_t>& result : facts_.region_of(open.branch).results) {
      sim::for_each_lane(open.lanes & lanes, [&](int lane) {
        marks.set(result.first, lane, {result.second, open.taint.tag()});
      });
    }
    open.lanes &= ~lanes;
  }
  std::erase_if(state.branches, [](const OpenBranch& open) { return open.lanes == 0; });
  // With calls, other frames and arguments may hold marks too.
  if (marks.empty() && state.branches.empty() && program_.calls.empty()) {
    state.serial = 0;
    single_step(warp, *this, false);
  }
  return true;
}

void DefinednessChecker::on_op(const sim::Step& step, const sim::Operands& operands) {
  RegisterMarks& marks = marks_of(*step.warp, step.warp->frame);
  if (operands.accesses_memory && program_.instructions[step.op->instruction].work != sim::Work::kTexture) {
    return check_address(step, operands, marks);
  }
  if (step.op->run == &sim::enter_guard) {
    const sim::Work work = program_.instructions[step.op->instruction].work;
    const sim::Mask lanes = marks.lanes(step.op->slots[0]) & step.mask;
    if (lanes == 0 || (work != sim::Work::kStore && work != sim::Work::kAtomic)) return;
    const int lane = std::countr_zero(lanes);
    return use(*step.warp, lane, step.op->instruction, Taint(marks.at(step.op->slots[0], lane).tag),
               record::UseKind::kBranch);
  }
  if (step.op->run != &sim::stop) return propagation_.apply(step, operands, marks);
  if (operands.count() == sim::kCollectiveSlots) return;
  for (int index = operands.destinations; index < operands.count(); ++index) branch(step, index, marks);
  for (int index = 0; index < operands.destinations; ++index) marks.clear(step.op->slots[index], step.mask);
}

void DefinednessChecker::branch(const sim::Step& step, int slot, const RegisterMarks& marks) {
  const sim::Mask lanes = marks.lanes(step.op->slots[slot]) & step.mask;
  if (lanes == 0) return;
  const sim::Warp& warp = *step.warp;
  const int lane = std::countr_zero(lanes);
  const Taint taint = Taint(marks.at(step.op->slots[slot], lane).tag).as(Taint::Use::kComputed);
  const uint32_t segment = facts_.segment_of(step.op);
  if (facts_.region_of(segment).has_effects)
    return use(warp, lane, step.op->instruction, taint, record::UseKind::kBranch);
  std::vector<OpenBranch>& branches = state_of(warp).branches;
  const auto known = std::find_if(branches.begin(), branches.end(), [&](const OpenBranch& open) {
    return open.frame == warp.frame && open.branch == segment;
  });
  if (known == branches.end()) return branches.push_back({warp.frame, segment, lanes, taint});
  known->lanes |= lanes;
}

void DefinednessChecker::on_collective(const sim::Step& step) {
  const sim::Warp& warp = *step.warp;
  const auto* members = step.in<sim::Mask>(sim::kMembers);
  sim::Mask named_by_all = sim::kAllLanes;
  for (int lane = 0; lane < sim::kLanes; ++lane) named_by_all &= members[lane];
  if ((named_by_all & step.mask) == sim::kAllLanes && warp.steppers == 0) return;

  const std::string_view opcode = program_.instructions[step.op->instruction].syntax->opcode;
  const bool is_shuffle = opcode == "shfl";
  const std::array<int32_t, sim::kLanes> sources =
      is_shuffle ? sim::shuffle_sources(step) : std::array<int32_t, sim::kLanes>{};
  const sim::Mask from_absent = is_shuffle ? lanes_with_absent_source(step, sources) : 0;
  if (from_absent != 0) start_stepping(warp);
  if (!is_stepped(warp)) return;

  const std::array<CollectivePlace, sim::kLanes> places = places_of(step);
  std::array<Mark, sim::kLanes> offered{}, results{};
  sim::Mask undefined = 0;
  sim::for_each_lane(step.mask, [&](int lane) {
    offered[lane] = marks_of(warp, places[lane].frame).at(places[lane].op->slots[sim::kFirst], lane);
    if (offered[lane].bits != 0) undefined |= sim::Mask{1} << lane;
  });
  sim::for_each_lane(step.mask, [&](int lane) {
    const sim::Mask others = undefined & members[lane];
    if (((from_absent >> lane) & 1) != 0) {
      const Taint taint = new_taint(warp, lane, step.op->instruction, [&] {
        return record::UndefinedValue{.read = thread_at(kernel_, warp, lane, step.op->instruction),
                                      .source_lane = sources[lane],
                                      .mask = members[lane]};
      });
      results[lane] = {~uint32_t{0}, taint.tag()};
    } else if (is_shuffle) {
      results[lane] = offered[sources[lane]];
    } else if (others != 0) {
      // A ballot or a match has a bit for each lane.
      const Taint taint = Taint(offered[std::countr_zero(others)].tag).as(Taint::Use::kComputed);
      const bool is_by_lane = opcode == "vote" || (opcode == "match" && offered[lane].bits == 0);
      results[lane] = {is_by_lane ? others : ~uint32_t{0}, taint.tag()};
    }
  });
  sim::for_each_lane(step.mask, [&](int lane) {
    RegisterMarks& marks = marks_of(warp, places[lane].frame);
    const sim::Op& op = *places[lane].op;
    for (const int slot : {sim::kResult, sim::kPredicateResult}) marks.clear(op.slots[slot], sim::Mask{1} << lane);
    if (results[lane].bits == 0) return;
    marks.set(op.slots[sim::kResult], lane, results[lane]);
    if (opcode == "vote") marks.set(op.slots[sim::kPredicateResult], lane, {1, results[lane].tag});
  });
}

void DefinednessChecker::add(const DefinednessChecker& other) {
  uses_.add(other.uses_);
  std::vector<uint64_t> highest = highest_stores();
  std::ranges::transform(highest, other.highest_stores(), highest.begin(), std::ranges::max);
  highest_stores_ = std::move(highest);
}

std::vector<record::UndefinedUse> DefinednessChecker::take_uses() {
  std::vector<record::UndefinedUse> all;
  for (const Use& found : uses_.values()) {
    std::optional<record::UndefinedUse> reported = global_.causes().report(found.cause);
    if (!reported) continue;
    reported->kind = found.kind;
    reported->source = found.source;
    if (reported->launch == launch_) reported->launch = -1;
    all.push_back(std::move(*reported));
  }
  std::sort(all.begin(), all.end(), [](const record::UndefinedUse& a, const record::UndefinedUse& b) {
    return a.value.read.source < b.value.read.source;
  });
  return all;
}

}  // namespace warpwhy::observe
