#include "sim/exec/observers.h"

#include <algorithm>
#include <stdexcept>

#include "sim/exec/core.h"
#include "sim/exec/guards.h"
#include "sim/lower/draft.h"

namespace warpwhy::sim {
namespace {

constexpr size_t kMostSharedLoads = 4096;

}  // namespace

Observers::Observers(std::vector<Observer*> all) : all_(std::move(all)) {
  if (everyone() > watch::kObservers) throw std::logic_error("a launch has too many observers");
  for (int topic = 0; topic < kTopics; ++topic) {
    hearing_[topic] = ask(everyone(), &Observer::hears, static_cast<Topic>(topic));
  }
  const size_t step = hearing(Topic::kSharedLoads) != 0 ? 1 : 0;
  const size_t room = step != 0 ? kMostSharedLoads : 1;
  loads_ = std::make_unique_for_overwrite<SharedLoad[]>(room);  // NOLINT(*-avoid-c-arrays)
  shared_loads = {loads_.get(), loads_.get() + room, step};
}

uint32_t Observers::bit_of(const Observer& observer) const {
  return 1U << (std::find(all_.begin(), all_.end(), &observer) - all_.begin());
}

void Observers::hand_over_shared_loads(bool are_last) {
  const std::span<const SharedLoad> loads(loads_.get(), std::exchange(shared_loads.next, loads_.get()));
  tell(Topic::kSharedLoads, &Observer::on_shared_loads, *running_block, loads, are_last);
}

void Observers::open_access(const Access& access, uint32_t watchers) {
  close_access();
  watchers_of_open_access_ = watchers;
  tell_some(watchers, &Observer::on_access, access);
}

void watch_shared_loads(const Block& block, const Observer& observer, bool is_on) {
  const uint32_t bit = block.warps.front().core->observers.bit_of(observer) << watch::kSharedLoadShift;
  for (const Warp& warp : block.warps) warp.watch = is_on ? warp.watch | bit : warp.watch & ~bit;
}

void single_step(const Warp& warp, const Observer& observer, bool is_on) {
  const uint32_t bit = warp.core->observers.bit_of(observer);
  warp.steppers = is_on ? warp.steppers | bit : warp.steppers & ~bit;
  warp.watch = warp.steppers != 0 ? warp.watch | watch::kStepped : warp.watch & ~watch::kStepped;
}

bool finish_access(Warp& warp, Mask lanes) {
  warp.core->observers.close_access();
  if (warp.steppers == 0) return false;
  warp.interrupted_lanes = lanes;
  return true;
}

const Op* step_through(const Op* op, std::byte* registers, std::byte* constants, Mask lanes, Warp& warp) {
  const Program& program = warp.core->grid.program;
  Observers& observers = warp.core->observers;
  const auto operands_of = [&](const Op* some) -> const Operands& {
    return program.operands[some - program.ops.data()];
  };
  Step step{op, registers, constants, lanes, &warp};
  if (warp.interrupted_lanes != 0) {
    step.mask = std::exchange(warp.interrupted_lanes, 0);
    observers.tell_some(warp.steppers, &Observer::on_op_done, step, operands_of(op));
    step.op += operands_of(op).op_count();
  }
  // A handler goes on to the next op by itself, so each runs as a copy that a stop follows.
  std::array<Op, Operands::kMost / Op::kInlineSlots + 1> alone;
  for (;; step.op += operands_of(step.op).op_count()) {
    const Operands& operands = operands_of(step.op);
    if (step.op->run == &leave_guard) {
      step.mask = lanes;
      continue;
    }
    if (step.mask == 0) continue;
    observers.tell_some(warp.steppers, &Observer::on_op, step, operands);
    if (step.op->run == &stop) return step.op;
    if (step.op->run == &enter_guard) {
      step.mask = pass_guard(step);
      continue;
    }
    std::copy_n(step.op, operands.op_count(), alone.begin())->run = &stop;
    operands.handler(alone.data(), registers, constants, step.mask, &warp);
    warp.interrupted_lanes = 0;
    observers.tell_some(warp.steppers, &Observer::on_op_done, step, operands);
  }
}

}  // namespace warpwhy::sim
