#include "sim/lower/lower.h"

#include <algorithm>
#include <cstring>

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

Op with_slots(const Draft& draft, const DraftOp& drafted) {
  Op op = drafted.op;
  size_t slot = 0;
  for (const int destination : drafted.destinations) op.slots[slot++] = draft.registers[destination].slot;
  for (const int source : drafted.sources) op.slots[slot++] = draft.registers[source].slot;
  const bool all_scratch = std::all_of(drafted.destinations.begin(), drafted.destinations.end(),
                                       [&](int destination) { return draft.registers[destination].is_scratch; });
  op.scratch_lanes = all_scratch && !drafted.is_guarded ? kAllLanes : 0;
  return op;
}

void append(Draft& draft, Function& function, Program& program, std::vector<size_t>& first_ops) {
  function.first_segment = static_cast<uint32_t>(program.segments.size());
  function.segment_count = static_cast<uint32_t>(draft.segments.size());
  function.register_bytes = draft.register_bytes;
  for (const DraftOp& op : draft.prologue) {
    program.prologue.push_back(with_slots(draft, op));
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
    for (const DraftOp& op : drafted.ops) program.ops.push_back(with_slots(draft, op));
  }
}

}  // namespace

std::unique_ptr<Program> lower(const Module& module, const Symbol& kernel, const LoweringOptions& options) {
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
  return program;
}

}  // namespace warpwhy::sim
