// The fields' places were read off nvdisasm's output for capabilities 7.5, 8.9, 9.0 and 12.0.
#include "binary/instruction_fields.h"

#include <algorithm>

namespace warpwhy::binary {
namespace {

constexpr uint64_t kAlways = 7;

uint64_t bit_field(uint64_t word, int first, int count) { return (word >> first) & ((uint64_t{1} << count) - 1); }

int64_t jump_of(const MachineInstruction& instruction, int capability) {
  const int64_t upper = static_cast<int32_t>(instruction.low >> 32) >> 2;
  const int64_t words =
      capability >= 90 ? upper * 256 + static_cast<int64_t>(bit_field(instruction.low, 16, 8)) : upper;
  return words / 4 + 1;
}

void read_synchronisation(const MachineInstruction& instruction, int capability, InstructionFields& fields) {
  constexpr uint64_t kClusterArrival = 0x9c7, kClusterWait = 0xdc7;  // UCGABAR_ARV and UCGABAR_WAIT.
  const uint64_t form = bit_field(instruction.low, 0, 12);
  fields.is_cluster_barrier = capability >= 90 && (form == kClusterArrival || form == kClusterWait);
  fields.only_arrives = fields.is_cluster_barrier && form == kClusterArrival;
  fields.is_block_fence = fields.opcode == "MEMBAR" && bit_field(instruction.high, 12, 3) == 0;
  if (fields.opcode != "BAR") return;
  fields.barrier_warps = bit_field(instruction.low, 42, 12) / 32;
  fields.only_arrives = bit_field(instruction.high, 13, 2) == 1;
}

void read_registers(const MachineInstruction& instruction, InstructionFields& fields) {
  const Opcode opcode = fields.opcode;
  const bool writes_predicate = opcode.is_among({"FSETP", "ISETP", "PLOP3", "DSETP", "HSETP2"});
  if ((opcode.is_arithmetic() && !writes_predicate) || opcode.is_wgmma())
    fields.destination = bit_field(instruction.low, 16, 8);
  if (!opcode.is_among({"MOV", "VOTE", "PLOP3"})) fields.sources[0] = bit_field(instruction.low, 24, 8);
  const uint64_t form = bit_field(instruction.low, 9, 3);
  constexpr uint64_t kBankOfVariables = 3;
  fields.has_constant_operand = (opcode.is_arithmetic() || opcode == "ULDC") && (form == 3 || form == 5) &&
                                bit_field(instruction.low, 54, 5) == kBankOfVariables;
  if (form == 1) fields.sources[1] = bit_field(instruction.low, 32, 8);
  if (opcode.is_among(
          {"IADD3", "LEA", "LOP3", "PRMT", "SHF", "FFMA", "IMAD", "IMAD.WIDE", "IMAD.HI", "DFMA", "HFMA2"})) {
    // Where the third operand is no register, the second lies in its place.
    fields.sources[form == 2 || form == 3 || form == 7 ? 1 : 2] = bit_field(instruction.high, 0, 8);
  }
}

}  // namespace

InstructionFields decode_fields(const MachineInstruction& instruction, int capability) {
  const Opcode opcode(static_cast<uint16_t>(bit_field(instruction.low, 0, 9)));
  InstructionFields fields{.opcode = opcode,
                           .is_conditional = bit_field(instruction.low, 12, 4) != kAlways,
                           .stall = static_cast<uint8_t>(std::max<uint64_t>(bit_field(instruction.high, 41, 4), 1)),
                           .signals = static_cast<uint8_t>((1U << bit_field(instruction.high, 46, 3)) & 0x3f),
                           .waits = static_cast<uint8_t>(bit_field(instruction.high, 52, 6)),
                           .yields = bit_field(instruction.high, 45, 1) == 0,
                           .kept_sources = static_cast<uint8_t>(bit_field(instruction.high, 58, 3))};
  read_registers(instruction, fields);
  read_synchronisation(instruction, capability, fields);
  if (opcode.is_between("LD", "STS")) {
    constexpr std::array<uint8_t, 8> kSizes{1, 1, 2, 2, 4, 8, 16, 16};
    fields.bytes = kSizes[bit_field(instruction.high, 9, 3)];
  }
  if (opcode.is_among({"BRA", "CALL.REL"})) fields.jump = jump_of(instruction, capability);
  fields.calls_by_pointer = opcode.is_call() && bit_field(instruction.low, 9, 3) == 1;
  if (opcode == "BRA") {
    fields.tests_divergence = bit_field(instruction.low, 32, 2) == 2;
    const bool has_second_condition = bit_field(instruction.high, 23, 4) != kAlways;
    fields.is_conditional = fields.is_conditional || has_second_condition || bit_field(instruction.low, 32, 2) != 0;
  }
  if (opcode == "DEPBAR") fields.allowed_pending = bit_field(instruction.low, 38, 6);
  fields.ends_group = opcode.is_wgmma() && bit_field(instruction.high, 20, 3) == 0;
  fields.waits_for_groups = opcode == "WARPGROUP" && bit_field(instruction.low, 47, 1) != 0;
  if (fields.waits_for_groups) fields.allowed_pending = bit_field(instruction.high, 8, 3);
  return fields;
}

}  // namespace warpwhy::binary
