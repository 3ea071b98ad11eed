#include "sim/lower/lower.h"

#include <algorithm>
#include <cstring>

#include "sim/exec/guards.h"
#include "sim/float_environment.h"
#include "sim/jit/jit.h"
#include "sim/lower/draft.h"
#include "sim/lower/function_builder.h"
#include "sim/lower/linker.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

constexpr size_t kMaxConstantBytes = size_t{1} << 30;

/// Gives slots to a draft's invariant registers. `constants` grows backwards, so it is kept reversed until the end.
void place_constants(Draft& draft, std::vector<std::byte>& reversed) {
  for (VirtualRegister& reg : draft.registers) {
    if (!reg.is_invariant) continue;
    const size_t start = reversed.size();
    reversed.resize(start + std::max(bytes_of(reg.width), 64));
    if (reversed.size() > kMaxConstantBytes) fail("the kernel has too many different constants");
    reg.slot = -static_cast<Slot>(reversed.size());
    if (!reg.literal) continue;
    const size_t lane_bytes = reg.width == Width::k64 ? 8 : 4;
    for (size_t at = start; at < reversed.size(); at += lane_bytes) {
      std::memcpy(&reversed[at], &*reg.literal, lane_bytes);
    }
    std::reverse(reversed.begin() + static_cast<ptrdiff_t>(start), reversed.end());
  }
}

const Op* pass_over(const Op* op, std::byte* registers, std::byte* constants, Mask mask, Warp* warp) {
  return op[1].run(op + 1, registers, constants, mask, warp);
}

Operands operands_of(const Draft& draft, const DraftOp& drafted) {
  const bool is_guard = drafted.op.run == &enter_guard || drafted.op.run == &stop;
  Operands operands{.destinations = static_cast<uint8_t>(drafted.destinations.size()),
                    .sources = static_cast<uint8_t>(drafted.sources.size()),
                    .is_pure = drafted.is_pure,
                    .is_copy = drafted.is_copy,
                    .accesses_memory = drafted.op.site != Op::kNoSite && !is_guard,
                    .handler = drafted.op.run,
                    .primitive = drafted.primitive};
  uint64_t bit = 1;
  for (const std::vector<int>* registers : {&drafted.destinations, &drafted.sources}) {
    for (const int index : *registers) {
      const Width width = draft.registers[index].width;
      if (width != Width::k32) (width == Width::k64 ? operands.wide : operands.predicates) |= bit;
      bit <<= 1;
    }
  }
  return operands;
}

/// Slots that do not fit in the op go into further ones, which do nothing.
void append_op(const Draft& draft, const DraftOp& drafted, std::vector<Op>& ops, std::vector<Operands>& all_operands) {
  all_operands.resize(ops.size());
  all_operands.push_back(operands_of(draft, drafted));
  Op& op = ops.emplace_back(drafted.op);
  const bool all_scratch = std::all_of(drafted.destinations.begin(), drafted.destinations.end(),
                                       [&](int destination) { return draft.registers[destination].is_scratch; });
  op.scratch_lanes = all_scratch && !drafted.is_guarded ? kAllLanes : 0;
  size_t slot = 0;
  for (const std::vector<int>* operands : {&drafted.destinations, &drafted.sources}) {
    for (const int operand : *operands) {
      if (slot == Op::kInlineSlots) ops.push_back({.run = &pass_over, .instruction = drafted.op.instruction});
      slot %= Op::kInlineSlots;
      ops.back().slots[slot++] = draft.registers[operand].slot;
    }
  }
}

void append(Draft& draft, Function& function, Program& program, std::vector<size_t>& first_ops) {
  function.first_segment = static_cast<uint32_t>(program.segments.size());
  function.segment_count = static_cast<uint32_t>(draft.segments.size());
  function.register_bytes = draft.register_bytes;
  for (const DraftOp& op : draft.prologue) {
    append_op(draft, op, program.prologue, program.prologue_operands);
    program.prologue.push_back({.run = &stop});
  }
  for (DraftSegment& drafted : draft.segments) {
    for (uint32_t* edge : drafted.edges()) *edge += function.first_segment;
    if (drafted.segment.exit == Exit::kSwitch) {
      drafted.segment.detail = static_cast<uint32_t>(program.switches.size());
      program.switches.push_back(drafted.switch_targets);
    }
    program.segments.push_back(drafted.segment);
    first_ops.push_back(program.ops.size());
    for (const DraftOp& op : drafted.ops) append_op(draft, op, program.ops, program.operands);
  }
}

}  // namespace

std::unique_ptr<Program> lower(const Module& module, const Symbol& kernel, const LoweringOptions& options) {
  const DefaultFloatEnvironment environment;
  auto program = std::make_unique<Program>();
  const Linker linker(module, kernel, *program);
  std::vector<size_t> first_ops;
  for (uint32_t function = 0; function < program->functions.size(); ++function) {
    Draft draft = FunctionBuilder(*program, function, linker, options).build();
    order_segments(draft);
    hoist_invariants(draft);
    remove_copies(draft);
    assign_slots(draft);
    place_constants(draft, program->constants);
    append(draft, program->functions[function], *program, first_ops);
  }
  std::reverse(program->constants.begin(), program->constants.end());
  for (size_t index = 0; index < first_ops.size(); ++index) {
    program->segments[index].ops = &program->ops[first_ops[index]];
  }
  for (uint32_t op = 0; op < program->operands.size(); ++op) {
    if (program->operands[op].accesses_memory) program->sites[program->ops[op].site].op = op;
  }
  compile_to_host_code(*program, options.vectors);
  return program;
}

}  // namespace warpwhy::sim
