#include "observe/definedness/propagation.h"

#include <algorithm>
#include <cstring>

#include "sim/lower/draft.h"

namespace warpwhy::observe {
namespace {

/// What stands in for undefined bits. All ones is a NaN; each operand takes them in another order, lest two cancel.
constexpr std::array<uint64_t, 4> kFills{~uint64_t{0}, 0x5555'5555'5555'5555, 0, 0xaaaa'aaaa'aaaa'aaaa};
constexpr int kActualTrial = -1;

bool is_one_of(std::string_view opcode, std::initializer_list<std::string_view> opcodes) {
  return std::find(opcodes.begin(), opcodes.end(), opcode) != opcodes.end();
}

/// A shift by a constant that is no whole number of bytes: the compiler's way to multiply or divide.
bool is_scaling(const ptx::Instruction& shift) {
  const ptx::Operand& amount = shift.operands.back();
  return amount.kind == ptx::Operand::Kind::kLiteral && amount.literal.bits % 8 != 0;
}

uint64_t lane_bits(const std::byte* lanes, const sim::Operands& operands, int index, int lane) {
  if (operands.is_wide(index)) return reinterpret_cast<const uint64_t*>(lanes)[lane];
  const auto* words = reinterpret_cast<const uint32_t*>(lanes);
  return operands.is_predicate(index) ? (words[0] >> lane) & 1 : words[lane];
}

void flip_bits(std::byte* lanes, const sim::Operands& operands, int index, int lane, uint64_t bits) {
  auto* words = reinterpret_cast<uint32_t*>(lanes);
  if (operands.is_wide(index)) {
    reinterpret_cast<uint64_t*>(lanes)[lane] ^= bits;
  } else if (operands.is_predicate(index)) {
    words[0] ^= static_cast<uint32_t>(bits & 1) << lane;
  } else {
    words[lane] ^= static_cast<uint32_t>(bits);
  }
}

uint32_t tag_after(Mark mark, bool is_only_moved) {
  return is_only_moved ? mark.tag : Taint(mark.tag).as(Taint::Use::kComputed).tag();
}

}  // namespace

const Propagation::Rule& Propagation::rule_of(uint32_t instruction) {
  Rule& rule = rules_[instruction];
  if (std::exchange(rule.is_known, true)) return rule;
  const sim::Instruction& info = program_.instructions[instruction];
  const std::string_view opcode = info.syntax->opcode;
  bool has_float = false, has_wide_float = false;
  for (const ptx::Modifier& modifier : info.syntax->modifiers) {
    const std::optional<ptx::Type> type = modifier.type;
    if (!type) continue;
    has_float = has_float || ptx::is_float(*type);
    has_wide_float = has_wide_float || type == ptx::Type::kF32 || type == ptx::Type::kF64;
    const int bytes = ptx::size_of(*type);
    rule.source_bits = bytes == 1 || bytes == 2 ? ByteStates::mask_of(uint64_t{8} * bytes) : ~uint64_t{0};
  }
  rule.crosses_lanes = info.work == sim::Work::kTensor || opcode == "movmatrix";
  // Bytes are packed and unpacked with these.
  rule.only_moves =
      (opcode == "cvt" && !has_float) ||
      is_one_of(opcode, {"mov", "movmatrix", "ld", "st", "selp", "shfl", "prmt", "and", "or", "shf", "bfe", "bfi"}) ||
      (is_one_of(opcode, {"shl", "shr"}) && !is_scaling(*info.syntax));
  rule.is_whole = is_one_of(opcode, {"setp", "set", "testp", "div", "rem"}) ||
                  (has_wide_float && opcode != "cvt" && !rule.only_moves && !rule.crosses_lanes);
  return rule;
}

void Propagation::apply(const sim::Step& step, const sim::Operands& operands, RegisterMarks& marks) {
  sim::Mask lanes = 0;
  for (int index = operands.destinations; index < operands.count(); ++index)
    lanes |= marks.lanes(slot_of(step.op, index));
  lanes &= step.mask;
  if (lanes == 0 || operands.destinations == 0) {
    for (int index = 0; index < operands.destinations; ++index) marks.clear(slot_of(step.op, index), step.mask);
    return;
  }

  const Rule& rule = rule_of(step.op->instruction);
  const bool is_whole = rule.is_whole || !(operands.is_pure || rule.crosses_lanes);
  std::array<uint32_t, sim::kLanes> tags{};
  sim::Mask undefined = 0;
  sim::for_each_lane(lanes, [&](int lane) {
    for (int index = operands.destinations; index < operands.count(); ++index) {
      const Mark mark = marks.at(slot_of(step.op, index), lane);
      if ((is_whole ? mark.bits & rule.source_bits : mark.bits) == 0) continue;
      undefined |= sim::Mask{1} << lane;
      tags[lane] = std::max(tags[lane], tag_after(mark, rule.only_moves));
    }
  });
  if (rule.crosses_lanes) {
    undefined = step.mask;
    tags.fill(*std::max_element(tags.begin(), tags.end()));
  }
  if (!is_whole) find_changes(step, operands, marks);
  for (int index = 0; index < operands.destinations; ++index) {
    const sim::Slot slot = slot_of(step.op, index);
    marks.clear(slot, step.mask);
    sim::for_each_lane(undefined, [&](int lane) {
      const uint64_t bits = is_whole ? operands.all_bits(index) : changed_[index][lane];
      if (bits != 0) marks.set(slot, lane, {bits, tags[lane]});
    });
  }
}

void Propagation::find_changes(const sim::Step& step, const sim::Operands& operands, const RegisterMarks& marks) {
  scratch_.resize(std::max<size_t>(scratch_.size(), size_t{2} * operands.count()));
  actual_.resize(operands.destinations);
  changed_.assign(operands.destinations, {});
  for (int trial = kActualTrial; trial < static_cast<int>(kFills.size()); ++trial) {
    run_trial(step, operands, marks, trial);
    for (int index = 0; index < operands.destinations; ++index) {
      const auto* result = reinterpret_cast<const std::byte*>(&scratch_[size_t{2} * index]);
      for (int lane = 0; lane < sim::kLanes; ++lane) {
        const uint64_t bits = lane_bits(result, operands, index, lane);
        if (trial == kActualTrial) actual_[index][lane] = bits;
        changed_[index][lane] |= bits ^ actual_[index][lane];
      }
    }
  }
}

void Propagation::run_trial(const sim::Step& step, const sim::Operands& operands, const RegisterMarks& marks,
                            int trial) {
  constexpr int kSlots = sim::Op::kInlineSlots;
  std::array<sim::Op, sim::Operands::kMost / kSlots + 1> ops;
  std::copy_n(step.op, operands.op_count(), ops.begin())->run = &sim::stop;
  auto* registers = reinterpret_cast<std::byte*>(scratch_.data());
  for (int index = 0; index < operands.count(); ++index) {
    const sim::Slot slot = slot_of(step.op, index);
    const auto place = static_cast<sim::Slot>(2 * sizeof(sim::Row) * index);
    ops[index / kSlots].slots[index % kSlots] = place;
    if (index < operands.destinations) continue;
    std::byte* lanes = registers + place;
    const size_t bytes =
        operands.is_predicate(index) ? sizeof(sim::Mask) : (operands.is_wide(index) ? 2 : 1) * sizeof(sim::Row);
    std::memcpy(lanes, step.slot<std::byte>(slot), bytes);
    if (trial == kActualTrial) continue;
    const uint64_t fill = kFills[(trial + (trial % 2) * 2 * index) % kFills.size()];
    sim::for_each_lane(marks.lanes(slot), [&](int lane) {
      flip_bits(lanes, operands, index, lane,
                (lane_bits(lanes, operands, index, lane) ^ fill) & marks.at(slot, lane).bits);
    });
  }
  operands.handler(ops.data(), registers, nullptr, step.mask, step.warp);
}

}  // namespace warpwhy::observe
