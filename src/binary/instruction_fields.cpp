// The numbers were read off nvdisasm's output for capabilities 7.5, 8.9, 9.0 and 12.0.
#include "binary/instruction_fields.h"

#include <algorithm>
#include <initializer_list>

namespace warpwhy::binary {
namespace {

using Kind = InstructionKind;
constexpr uint64_t kAlways = 7;

uint64_t bit_field(uint64_t word, int first, int count) { return (word >> first) & ((uint64_t{1} << count) - 1); }

bool is_among(uint64_t opcode, std::initializer_list<uint64_t> opcodes) {
  return std::find(opcodes.begin(), opcodes.end(), opcode) != opcodes.end();
}

Kind arithmetic_kind(uint64_t opcode, int capability) {
  if (opcode == 0x035) return capability >= 100 ? Kind::kInteger : Kind::kFp16;
  if (opcode == 0x036) return Kind::kOther;  // VIADD goes to whichever pipe is free.
  if (is_among(opcode, {0x020, 0x021, 0x022, 0x023})) return Kind::kFp32;
  if (is_among(opcode, {0x024, 0x026})) return Kind::kIntegerMultiply;
  if (is_among(opcode, {0x025, 0x027})) return Kind::kWideMultiply;
  if (opcode >= 0x028 && opcode <= 0x02b) return Kind::kFp64;
  if (opcode >= 0x030 && opcode <= 0x034) return Kind::kFp16;
  if (is_among(opcode, {0x037, 0x03c, 0x03d, 0x03f})) return Kind::kTensor;
  if (opcode == 0x03b) return Kind::kMemory;  // LDSM
  return Kind::kInteger;
}

Kind kind_of(uint64_t opcode, int capability) {
  if (opcode == 0x006 || opcode == 0x086) return Kind::kVote;
  if (opcode < 0x080) return arithmetic_kind(opcode, capability);
  switch (opcode) {
    case 0x118: return Kind::kPadding;
    case 0x11a: return Kind::kScoreboardWait;
    case 0x11d: return Kind::kBarrier;
    case 0x143:
    case 0x144: return Kind::kCall;
    case 0x147:
    case 0x149: return Kind::kBranch;
    case 0x14d: return Kind::kExit;
    case 0x150: return Kind::kReturn;
    case 0x182: return Kind::kConstantLoad;
    case 0x183: return Kind::kLocalLoad;
    case 0x187: return Kind::kLocalStore;
    case 0x192: return Kind::kFence;
    case 0x1ae: return Kind::kAsyncCopy;
    case 0x1af: return Kind::kAsyncCommit;
    default: break;
  }
  if (is_among(opcode, {0x100, 0x101, 0x102, 0x108, 0x109})) return Kind::kSpecial;
  if (is_among(opcode, {0x104, 0x105, 0x106, 0x107, 0x110, 0x111, 0x112, 0x113})) return Kind::kConvert;
  if (is_among(opcode, {0x119, 0x1c3, 0x1ac})) return Kind::kSpecialRegister;
  if (is_among(opcode, {0x189, 0x1a1, 0x1c4})) return Kind::kShuffle;
  const bool is_texture = opcode >= 0x160 && opcode <= 0x170;
  const bool is_surface = opcode >= 0x194 && opcode <= 0x1a0;
  const bool is_access = opcode >= 0x180 && opcode <= 0x18e;
  return is_texture || is_surface || is_access || is_among(opcode, {0x1a3, 0x1a6, 0x1a8, 0x1a9}) ? Kind::kMemory
                                                                                                 : Kind::kOther;
}

int64_t jump_of(const MachineInstruction& instruction, int capability) {
  const int64_t upper = static_cast<int32_t>(instruction.low >> 32) >> 2;
  const int64_t words =
      capability >= 90 ? upper * 256 + static_cast<int64_t>(bit_field(instruction.low, 16, 8)) : upper;
  return words / 4 + 1;
}

void read_registers(const MachineInstruction& instruction, uint64_t opcode, InstructionFields& fields) {
  const bool writes_predicate = is_among(opcode, {0x00b, 0x00c, 0x01c, 0x02a, 0x034});
  if (opcode < 0x080 && !writes_predicate) fields.destination = bit_field(instruction.low, 16, 8);
  if (opcode != 0x002) fields.sources[0] = bit_field(instruction.low, 24, 8);
  const uint64_t form = bit_field(instruction.low, 9, 3);
  if (form == 1) fields.sources[1] = bit_field(instruction.low, 32, 8);
  if (is_among(opcode, {0x010, 0x011, 0x012, 0x016, 0x019, 0x023, 0x024, 0x025, 0x027, 0x02b, 0x031})) {
    fields.sources[2] = bit_field(instruction.high, 0, 8);
  }
}

}  // namespace

InstructionFields decode_fields(const MachineInstruction& instruction, int capability) {
  const uint64_t opcode = bit_field(instruction.low, 0, 9);
  InstructionFields fields{.kind = kind_of(opcode, capability),
                           .is_conditional = bit_field(instruction.low, 12, 4) != kAlways,
                           .stall = static_cast<uint8_t>(std::max<uint64_t>(bit_field(instruction.high, 41, 4), 1)),
                           .signals = static_cast<uint8_t>((1U << bit_field(instruction.high, 46, 3)) & 0x3f),
                           .waits = static_cast<uint8_t>(bit_field(instruction.high, 52, 6))};
  fields.is_range_check = opcode == 0x102;
  read_registers(instruction, opcode, fields);
  if (opcode >= 0x180 && opcode <= 0x188) {
    constexpr std::array<uint8_t, 8> kSizes{1, 1, 2, 2, 4, 8, 16, 16};
    fields.bytes = kSizes[bit_field(instruction.high, 9, 3)];
  }
  if (opcode == 0x147 || opcode == 0x144) fields.jump = jump_of(instruction, capability);
  if (opcode == 0x147) {
    fields.tests_divergence = bit_field(instruction.low, 32, 2) == 2;
    const bool has_second_condition = bit_field(instruction.high, 23, 4) != kAlways;
    fields.is_conditional = fields.is_conditional || has_second_condition || bit_field(instruction.low, 32, 2) != 0;
  }
  if (fields.kind == Kind::kScoreboardWait) fields.allowed_pending = bit_field(instruction.low, 38, 6);
  return fields;
}

}  // namespace warpwhy::binary
