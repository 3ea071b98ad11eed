// Branches, calls, barriers, and the ways for a thread to end.
#include <bit>

#include "sim/exec/core.h"
#include "sim/instructions/builtins.h"
#include "sim/instructions/cluster.h"
#include "sim/instructions/collective.h"
#include "sim/instructions/families.h"
#include "sim/lower/function_builder.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

void decode_bra(Decoder& decoder) {
  decoder.take("uni");
  decoder.counts_as(Work::kBranch);
  decoder.builder().end_with_branch(*decoder.operand(0).operand);
}

void decode_brx(Decoder& decoder) {
  decoder.take("idx");
  decoder.take("uni");
  decoder.counts_as(Work::kBranch);
  decoder.builder().end_with_switch(decoder.operand(0), *decoder.operand(1).operand);
}

void decode_leave(Decoder& decoder) {
  decoder.take("uni");
  decoder.counts_as(Work::kBranch);
  const bool returns = decoder.opcode() == "ret" && !decoder.builder().function().syntax->is_kernel;
  decoder.builder().end_segment(returns ? Exit::kReturn : Exit::kExit);
}

struct TrapBody {
  template <class Isa>
  static void run(const Step& step) {
    note_abort(*step.warp, step.mask, step.op->instruction, Abort::kTrap);
  }
};

void decode_trap(Decoder& decoder) {
  decoder.emit_op({.handlers = scalar_handlers<TrapBody>()});
  decoder.builder().end_segment(Exit::kExit);
}

bool is_list(Decoder& decoder, int index) {
  return index < decoder.operand_count() && decoder.operand(index).operand->kind == ptx::Operand::Kind::kList;
}

std::vector<FrameRange> frame_ranges(Decoder& decoder, int index) {
  std::vector<FrameRange> ranges;
  for (int part = 0; is_list(decoder, index) && part < decoder.part_count(index); ++part) {
    const std::optional<Placement> place = decoder.builder().placement(*decoder.part(index, part).operand);
    if (!place || !place->in_frame) decoder.unsupported("an argument that is no .param variable");
    ranges.push_back({static_cast<uint32_t>(place->address), static_cast<uint32_t>(place->bytes)});
  }
  return ranges;
}

void decode_call(Decoder& decoder) {
  FunctionBuilder& builder = decoder.builder();
  decoder.take("uni");
  decoder.counts_as(Work::kCall);
  const int target_index = is_list(decoder, 0) ? 1 : 0;
  const Typed target{decoder.operand(target_index), Form::kBits64};
  const auto index = static_cast<uint32_t>(builder.program().calls.size());
  builder.program().calls.push_back(
      {.results = frame_ranges(decoder, 0), .arguments = frame_ranges(decoder, target_index + 1)});

  const ptx::Operand& name = *target.value.operand;
  if (name.kind == ptx::Operand::Kind::kRegister) {
    builder.end_segment(Exit::kCall, {.sources = {&target, 1}}).detail = index;
    return;
  }
  const Symbol* symbol = builder.linker().module().find(builder.function().unit, name.name);
  if (symbol == nullptr || symbol->function == nullptr || symbol->function->is_kernel) {
    emit_builtin_call(decoder, name.name, index);
    return;
  }
  builder.program().calls.back().callee = static_cast<int>(builder.linker().function_index(*symbol));
  builder.end_segment(Exit::kCall).detail = index;
}

BarrierKind take_barrier_kind(Decoder& decoder) {
  if (decoder.take("sync")) return BarrierKind::kSync;
  if (decoder.take("arrive")) return BarrierKind::kArrive;
  if (!decoder.take("red")) decoder.unsupported();
  decoder.take_type();
  if (decoder.take("popc")) return BarrierKind::kCount;
  if (decoder.take("and")) return BarrierKind::kAll;
  if (!decoder.take("or")) decoder.unsupported();
  return BarrierKind::kAny;
}

void decode_barrier(Decoder& decoder) {
  if (decoder.take("warp")) return decode_warp_barrier(decoder);
  if (decoder.take("cluster")) return decode_cluster_barrier(decoder);
  decoder.take("cta");
  decoder.take("aligned");
  decoder.counts_as(Work::kBarrier);
  const BarrierKind kind = take_barrier_kind(decoder);
  const bool reduces = kind >= BarrierKind::kCount;
  const Form result_form = kind == BarrierKind::kCount ? Form::kUnsigned32 : Form::kPredicate;
  const Typed result{reduces ? decoder.operand(0) : decoder.temporary(result_form), result_form};
  const int id = reduces ? 1 : 0;
  const bool has_count = decoder.operand_count() == (reduces ? 4 : 2);
  const std::array<Typed, 3> sources{
      {{decoder.operand(id), Form::kUnsigned32},
       {has_count ? decoder.operand(id + 1) : Value::constant(0), Form::kUnsigned32},
       {reduces ? decoder.operand(decoder.operand_count() - 1) : Value::constant(0), Form::kPredicate}}};
  decoder.builder().end_segment(
      Exit::kBarrier, {.destinations = {&result, 1}, .sources = sources, .flags = static_cast<uint32_t>(kind)});
}

struct SleepBody {
  template <class Isa>
  static void run(const Step& step) {
    const uint32_t nanoseconds = step.in<uint32_t>(0)[std::countr_zero(step.mask)];
    step.warp->slept_cycles += static_cast<uint64_t>(nanoseconds * step.warp->core->grid.config.clock_ghz);
    step.warp->is_polling = true;
  }
};

void decode_nanosleep(Decoder& decoder) {
  decoder.take("u32");
  const Typed duration{decoder.operand(0), Form::kUnsigned32};
  decoder.emit_op({.handlers = scalar_handlers<SleepBody>(), .sources = {&duration, 1}});
}

/// These only let the GPU overlap launches, or signal a profiler. Here launches of a stream never overlap, and
/// device/checks/dependent_launches.h finds what would go wrong if they did.
void decode_scheduling_hint(Decoder& decoder) { decoder.take_one_of({"wait", "launch_dependents", "mask"}); }

constexpr std::array<Opcode, 12> kControlOpcodes{{
    {"bra", decode_bra},
    {"brx", decode_brx},
    {"call", decode_call},
    {"ret", decode_leave},
    {"exit", decode_leave},
    {"trap", decode_trap},
    {"brkpt", decode_trap},
    {"bar", decode_barrier},
    {"barrier", decode_barrier},
    {"nanosleep", decode_nanosleep},
    {"griddepcontrol", decode_scheduling_hint},
    {"pmevent", decode_scheduling_hint},
}};

}  // namespace

std::span<const Opcode> control_opcodes() { return kControlOpcodes; }

}  // namespace warpwhy::sim
