#include "sim/instructions/special_registers.h"

#include <algorithm>

#include "sim/address_spaces.h"
#include "sim/exec/cluster.h"
#include "sim/exec/core.h"
#include "sim/lower/function_builder.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

constexpr uint32_t kAxes = 4;

// A warp's own clock runs at about the pace of dependent arithmetic. It is no prediction of time.
constexpr uint64_t kCyclesForAnInstruction = 4;

const LaunchConfig& config_of(const Step& step) { return step.warp->core->grid.config; }

/// The op's flags say which.
uint32_t on_axis(const Step& step, const Dim3& value) {
  const uint32_t axis = step.op->flags % kAxes;
  return axis == 0 ? value.x : axis == 1 ? value.y : value.z;
}

uint64_t cycles(const Step& step) {
  const Warp& warp = *step.warp;
  // The warp's count moves at the ends of segments, and the op's offset tells how far into this one it is.
  return config_of(step).start_cycle + warp.slept_cycles +
         (warp.instructions + step.op->offset) * kCyclesForAnInstruction;
}

uint64_t nanoseconds(const Step& step) {
  return static_cast<uint64_t>(static_cast<double>(cycles(step)) / config_of(step).clock_ghz);
}

using WarpValue = uint64_t (*)(const Step&);

struct SpecialRegister {
  std::string_view name;
  bool is_invariant;
  WarpValue value;
};

constexpr WarpValue kAlwaysZero = [](const Step& /*step*/) -> uint64_t { return 0; };
constexpr WarpValue kBlockIndex = [](const Step& s) -> uint64_t { return on_axis(s, s.warp->block->position); };
constexpr WarpValue kGridShape = [](const Step& s) -> uint64_t { return on_axis(s, config_of(s).grid); };
constexpr WarpValue kClusterShape = [](const Step& s) -> uint64_t { return on_axis(s, config_of(s).cluster); };

// Those that are the same in all lanes.
constexpr std::array<SpecialRegister, 31> kUniformRegisters{{
    {"%ntid", true, [](const Step& s) -> uint64_t { return on_axis(s, config_of(s).block); }},
    {"%nctaid", true, kGridShape},
    {"%warpid", false, [](const Step& s) -> uint64_t { return s.warp->index; }},
    {"%nwarpid", true, [](const Step& s) -> uint64_t { return config_of(s).warps_per_sm; }},
    {"%smid", false, [](const Step& s) -> uint64_t { return s.warp->block->index % config_of(s).sm_count; }},
    {"%nsmid", true, [](const Step& s) -> uint64_t { return config_of(s).sm_count; }},
    {"%gridid", true, [](const Step& s) { return config_of(s).launch_id; }},
    {"%clock", false, cycles},
    {"%clock64", false, cycles},
    {"%clock_hi", false, [](const Step& s) { return cycles(s) >> 32; }},
    {"%globaltimer", false, nanoseconds},
    {"%globaltimer_lo", false, nanoseconds},
    {"%globaltimer_hi", false, [](const Step& s) { return nanoseconds(s) >> 32; }},
    {"%dynamic_smem_size", true, [](const Step& s) -> uint64_t { return config_of(s).dynamic_shared_bytes; }},
    {"%total_smem_size", true,
     [](const Step& s) { return round_up(s.warp->core->grid.shared_end - kReservedSharedBytes, 128); }},
    {"%envreg1", true, [](const Step& s) { return config_of(s).grid_workspace >> 32; }},
    {"%envreg2", true, [](const Step& s) { return config_of(s).grid_workspace; }},
    {"%reserved_smem_offset_begin", true, kAlwaysZero},
    {"%reserved_smem_offset_0", true, kAlwaysZero},
    {"%reserved_smem_offset_1", true, [](const Step& /*step*/) -> uint64_t { return kReservedSharedBytes / 4; }},
    {"%reserved_smem_offset_end", true, [](const Step& /*step*/) -> uint64_t { return kReservedSharedBytes; }},
    {"%reserved_smem_offset_cap", true, [](const Step& /*step*/) -> uint64_t { return kReservedSharedBytes; }},
    {"%clusterid", false, [](const Step& s) { return kBlockIndex(s) / kClusterShape(s); }},
    {"%nclusterid", true, [](const Step& s) { return kGridShape(s) / kClusterShape(s); }},
    {"%cluster_ctaid", false, [](const Step& s) { return kBlockIndex(s) % kClusterShape(s); }},
    {"%cluster_nctaid", true, kClusterShape},
    {"%cluster_ctarank", false, [](const Step& s) -> uint64_t { return s.warp->block->rank; }},
    {"%cluster_nctarank", true, [](const Step& s) { return config_of(s).cluster.count(); }},
    {"%is_explicit_cluster", true, [](const Step& s) -> uint64_t { return config_of(s).is_cluster_explicit ? 1 : 0; }},
    {"own shared", false, [](const Step& s) -> uint64_t { return (s.warp->block->rank << kRankShift) + s.op->offset; }},
    {"frame", false, [](const Step& s) -> uint64_t { return s.warp->frame->local_base + s.op->offset; }},
}};

/// The flags are the row of the table times kAxes, plus the axis.
template <class Bits>
struct UniformBody {
  template <class Isa>
  static void run(const Step& step) {
    const auto value = static_cast<Bits>(kUniformRegisters[step.op->flags / kAxes].value(step));
    write_lanes<Bits>(step, 0, [=](int /*lane*/) { return value; });
  }
};

/// Nearly every kernel starts with these two, so they take no detour through the table.
struct BlockIndexBody {
  template <class Isa>
  static void run(const Step& step) {
    const uint32_t value = on_axis(step, step.warp->block->position);
    write_lanes<uint32_t>(step, 0, [=](int /*lane*/) { return value; });
  }
};

struct ThreadIndexBody {
  template <class Isa>
  static void run(const Step& step) {
    const Row& ids = step.warp->thread_ids[step.op->flags];
    write_lanes<uint32_t>(step, 0, [&](int lane) { return ids.lanes[lane]; });
  }
};

constexpr std::array<std::string_view, 6> kLaneRegisters{"%laneid",      "%lanemask_eq", "%lanemask_lt",
                                                         "%lanemask_le", "%lanemask_ge", "%lanemask_gt"};

struct LaneBody {
  template <class Isa>
  static void run(const Step& step) {
    for_each_lane(step.mask, [&](int lane) {
      const Mask own = kLaneBit[lane];
      const Mask below = own - 1;
      const std::array<uint32_t, kLaneRegisters.size()> values{
          static_cast<uint32_t>(lane), own, below, below | own, ~below, ~(below | own)};
      step.out<uint32_t>(0)[lane] = values[step.op->flags];
    });
  }
};

bool is_nonzero(uint32_t value) { return value != 0; }

void emit_uniform(Decoder& decoder, Typed result, std::string_view name, uint32_t axis, int64_t offset) {
  const auto* row = std::find_if(kUniformRegisters.begin(), kUniformRegisters.end(),
                                 [&](const SpecialRegister& special) { return special.name == name; });
  if (row == kUniformRegisters.end()) decoder.unsupported(fmt::format("it names {}, which is not defined", name));
  if (result.form == Form::kPredicate) {
    const Value number = decoder.temporary(Form::kUnsigned32);
    emit_uniform(decoder, {number, Form::kUnsigned32}, name, axis, offset);
    return decoder.emit_scalar<is_nonzero>({result.value, number});
  }
  decoder.builder().emit({.handlers = result.form == Form::kBits64 ? scalar_handlers<UniformBody<uint64_t>>()
                                                                   : scalar_handlers<UniformBody<uint32_t>>(),
                          .destinations = {&result, 1},
                          .flags = static_cast<uint32_t>(row - kUniformRegisters.begin()) * kAxes + axis,
                          .offset = offset,
                          .pure = row->is_invariant});
}

}  // namespace

void emit_special_register(Decoder& decoder, Typed result, const ptx::Operand& name) {
  const auto axis = static_cast<uint32_t>(name.selector == "y" ? 1 : name.selector == "z" ? 2 : 0);
  const Typed word{result.value, Form::kUnsigned32};
  const auto* lane_register = std::find(kLaneRegisters.begin(), kLaneRegisters.end(), name.name);
  if (name.name == "%tid" || name.name == "%ctaid") {
    const bool is_thread = name.name == "%tid";
    decoder.emit_op(
        {.handlers = is_thread ? vector_handlers<ThreadIndexBody>() : vector_handlers<BlockIndexBody>(),
         .destinations = {&word, 1},
         .flags = axis,
         .primitive = {is_thread ? Operation::kThreadIndex : Operation::kBlockIndex, LaneType::of<uint32_t>()}});
  } else if (lane_register != kLaneRegisters.end()) {
    decoder.emit_op({.handlers = scalar_handlers<LaneBody>(),
                     .destinations = {&word, 1},
                     .flags = static_cast<uint32_t>(lane_register - kLaneRegisters.begin()),
                     .pure = true});
  } else if (name.name.starts_with('%')) {
    if (name.name.starts_with("%reserved_smem")) decoder.builder().program().uses_reserved_shared = true;
    emit_uniform(decoder, result, name.name, axis, decoder.builder().instructions_in_segment());
  } else {
    decoder.unsupported(fmt::format("it names {}, which the program's PTX does not define", name.name));
  }
}

Value emit_own_shared_address(Decoder& decoder, Form form, int64_t offset) {
  const Value address = decoder.temporary(form);
  emit_uniform(decoder, {address, form}, "own shared", 0, offset);
  return address;
}

void emit_frame_address(Decoder& decoder, Typed result, int64_t offset) {
  emit_uniform(decoder, result, "frame", 0, offset);
}

}  // namespace warpwhy::sim
