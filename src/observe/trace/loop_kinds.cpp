#include "observe/trace/loop_kinds.h"

#include <algorithm>
#include <set>
#include <span>

#include "observe/machine/listing.h"
#include "ptx/registers.h"

namespace warpwhy::observe {
namespace {

using InstructionTest = bool (*)(const ptx::Instruction&);

bool polls(const ptx::Instruction& instruction) {
  return (instruction.opcode == "ld" || instruction.opcode == "mbarrier") &&
         instruction.has_any({"volatile", "relaxed", "acquire", "try_wait", "test_wait"});
}

bool draws_a_ticket(const ptx::Instruction& instruction) {
  return instruction.opcode == "atom" && instruction.space() != ptx::StateSpace::kShared &&
         instruction.has_any({"add", "inc", "dec"}) && !instruction.names_a_float();
}

/// The registers that depend on what some instructions read. All of shared memory counts as one more.
class Dependents {
 public:
  explicit Dependents(InstructionTest is_origin) : is_origin_(is_origin) {}

  bool contains(int reg) const { return registers_.contains(reg); }

  /// Whatever the instruction writes depends on them, as they decide whether it runs.
  void add_results(const ptx::Instruction& instruction) {
    if (instruction.operands.empty() || instruction.operands[0].kind == ptx::Operand::Kind::kAddress) return;
    std::vector<int> results;
    ptx::collect_registers(instruction.operands[0], results);
    registers_.insert(results.begin(), results.end());
  }

  void follow(const ptx::Instruction& instruction) {
    if (instruction.operands.empty()) return;
    const bool is_shared = instruction.space() == ptx::StateSpace::kShared;
    std::vector<int> sources;
    for (const ptx::Operand& operand : std::span(instruction.operands).subspan(1))
      ptx::collect_registers(operand, sources);
    if (instruction.opcode == "ld" && is_shared) sources.push_back(kSharedMemory);
    if (!is_origin_(instruction) && std::none_of(sources.begin(), sources.end(), [&](int id) { return contains(id); }))
      return;
    add_results(instruction);
    if (instruction.opcode == "st" && is_shared) registers_.insert(kSharedMemory);
  }

 private:
  static constexpr int kSharedMemory = -1;

  InstructionTest is_origin_;
  std::set<int> registers_;
};

std::span<const sim::Instruction> instructions_of(const sim::Program& program, uint32_t segment) {
  return std::span(program.instructions)
      .subspan(program.segments[segment].first_instruction, program.segments[segment].instruction_count);
}

void follow_branch(const sim::Program& program, const Loop& loop, uint32_t branch, uint32_t meeting_point,
                   Dependents& dependents) {
  // Where one way can leave the loop, all of its code lies between, a plain counter too.
  if (meeting_point < loop.head || meeting_point > loop.last) return;
  for (const uint32_t segment : segments_between(program, branch, meeting_point)) {
    for (const sim::Instruction& one : instructions_of(program, segment)) dependents.add_results(*one.syntax);
  }
}

/// Whether a branch that leaves the loop, and not only one inside it, depends on such an instruction of the loop. With
/// `meeting_points`, that may be by way of a branch inside it.
bool end_depends_on(InstructionTest is_origin, const sim::Program& program, const LoopNest& nest, const Loop& loop,
                    std::span<const uint32_t> meeting_points = {}) {
  Dependents dependents(is_origin);
  // The second round sees what one trip leaves for the next.
  for (int round = 0; round < 2; ++round) {
    for (uint32_t segment = loop.head; segment <= loop.last; ++segment) {
      const std::span<const sim::Instruction> instructions = instructions_of(program, segment);
      for (const sim::Instruction& instruction : instructions) dependents.follow(*instruction.syntax);
      if (instructions.empty() || &nest.loops[nest.innermost[segment]] != &loop) continue;
      const std::optional<ptx::Operand>& guard = instructions.back().syntax->guard;
      if (!guard || !dependents.contains(guard->index)) continue;
      if (can_leave_its_loop(program, nest, segment)) return true;
      if (!meeting_points.empty()) follow_branch(program, loop, segment, meeting_points[segment], dependents);
    }
  }
  return false;
}

}  // namespace

bool only_reads(const sim::Program& program, const Loop& loop) {
  const auto is_work = [](const sim::Instruction& instruction) {
    if (instruction.work == sim::Work::kAtomic) return origin_of(instruction) != record::Origin::kRetryableAtomic;
    return instruction.work == sim::Work::kStore || instruction.work == sim::Work::kTensor || instruction.flops > 0;
  };
  for (uint32_t segment = loop.head; segment <= loop.last; ++segment) {
    const std::span<const sim::Instruction> instructions = instructions_of(program, segment);
    if (std::any_of(instructions.begin(), instructions.end(), is_work)) return false;
  }
  return true;
}

bool ends_by_polling(const KernelCode& kernel, const LoopNest& nest, const Loop& loop) {
  return end_depends_on(polls, *kernel.program, nest, loop, kernel.meeting_points);
}

bool takes_work_from_queue(const sim::Program& program, const LoopNest& nest, const Loop& loop) {
  return end_depends_on(draws_a_ticket, program, nest, loop);
}

}  // namespace warpwhy::observe
