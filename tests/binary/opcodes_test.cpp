// Holds the decoder to what nvdisasm said of the same instructions. fixtures/record_opcodes.sh recorded that.
#include "binary/opcodes.h"

#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <sstream>

#include "binary/instruction_fields.h"
#include "binary/instruction_text.h"

namespace warpwhy::binary {
namespace {

struct Disassembled {
  int capability = 0;
  InstructionFields fields;
  MachineInstruction instruction;
  bool has_guard = false;
  std::string guard, mnemonic, operands;

  bool has(const std::string& part) const { return ("." + mnemonic + ".").find("." + part + ".") != std::string::npos; }
};

std::vector<Disassembled> recording() {
  std::ifstream file(WARPWHY_SOURCE_DIR "/tests/binary/fixtures/opcodes.txt");
  std::vector<Disassembled> all;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    Disassembled& one = all.emplace_back();
    MachineInstruction& instruction = one.instruction;
    words >> one.capability >> std::hex >> instruction.low >> instruction.high >> one.mnemonic;
    one.has_guard = one.mnemonic.starts_with('@');
    if (one.has_guard) one.guard = one.mnemonic + " ";
    if (one.has_guard) words >> one.mnemonic;
    std::getline(words >> std::ws, one.operands);
    one.fields = decode_fields(instruction, one.capability);
  }
  return all;
}

bool is_called(const Disassembled& one, std::string_view name) {
  if (name == "HFMA2.MMA" && one.capability >= 100) return one.has("IADD");
  if (name == "RED" && one.capability >= 90) return one.has("REDG");
  if (name == "ULDC.INDEXED") return one.has("ULDC") && one.operands.find("[UR") != std::string::npos;
  std::istringstream parts{std::string(name)};
  for (std::string part; std::getline(parts, part, '.');) {
    const bool is_there = part == "64" ? one.mnemonic.find("64") != std::string::npos : one.has(part);
    if (!is_there) return false;
  }
  return true;
}

TEST(Opcodes, EveryNameIsNvdisasms) {
  const std::vector<Disassembled> all = recording();
  for (const auto& [number, name] : kOpcodeNames) {
    int seen = 0;
    for (const Disassembled& one : all) {
      if (one.fields.opcode.number != number) continue;
      ++seen;
      EXPECT_TRUE(is_called(one, name)) << name << " is " << one.mnemonic << " for sm_" << one.capability;
    }
    EXPECT_GT(seen, 0) << name << " needs an instruction in fixtures/opcodes.cu";
  }
}

TEST(Opcodes, GuardsAndDestinationsAreNvdisasms) {
  int destinations = 0;
  for (const Disassembled& one : recording()) {
    if (one.fields.opcode != "BRA") {
      EXPECT_EQ(one.fields.is_conditional, one.has_guard) << one.mnemonic;
    }
    if (!one.fields.opcode.is_among({"MOV", "FFMA", "DFMA", "IMAD", "SHF", "HMMA"})) continue;
    ++destinations;
    EXPECT_EQ(one.operands.substr(0, one.operands.find(',')), "R" + std::to_string(one.fields.destination));
  }
  EXPECT_GT(destinations, 0);
}

TEST(Opcodes, AListingBeginsEachInstructionAsNvdisasmDoes) {
  for (const Disassembled& one : recording()) {
    const std::string text = instruction_text(one.instruction, 0x1a, one.capability);
    const std::string name = mnemonic_of(one.instruction, one.capability);
    EXPECT_TRUE(text.starts_with("01a0 " + one.guard + name)) << text << " is " << one.guard << one.mnemonic;
    if (name.starts_with("op_")) continue;
    EXPECT_EQ(name.substr(0, name.find('.')), one.mnemonic.substr(0, one.mnemonic.find('.')));
    if (one.fields.opcode.is_among({"LDG", "STG", "LDS", "STS"})) {
      EXPECT_EQ(name.ends_with(".128"), one.has("128")) << one.mnemonic;
    }
  }
  EXPECT_EQ(mnemonic_of({.low = 0x71ff}, 90), "op_1ff");
}

TEST(Opcodes, GroupsOfWgmmaAreNvdisasms) {
  int marked = 0;
  for (const Disassembled& one : recording()) {
    const bool names_group = one.operands.find("gsb0") != std::string::npos;
    marked += static_cast<int>(names_group);
    EXPECT_EQ(one.fields.ends_group, names_group && !one.has("WARPGROUP")) << one.mnemonic;
    EXPECT_EQ(one.fields.waits_for_groups, names_group && one.has("WARPGROUP")) << one.mnemonic;
    if (one.fields.waits_for_groups) {
      EXPECT_EQ(one.operands, "gsb0, 0x" + std::to_string(one.fields.allowed_pending));
    }
  }
  EXPECT_GT(marked, 1);
}

TEST(Opcodes, BarriersAndFencesAreNvdisasms) {
  int counted = 0;
  for (const Disassembled& one : recording()) {
    EXPECT_EQ(one.fields.is_cluster_barrier, one.mnemonic.starts_with("UCGABAR")) << one.mnemonic;
    EXPECT_EQ(one.fields.only_arrives, one.mnemonic.ends_with("ARV")) << one.mnemonic;
    EXPECT_EQ(one.fields.is_block_fence, one.has("MEMBAR") && one.has("CTA")) << one.mnemonic;
    const size_t count = one.has("BAR") ? one.operands.find(", 0x") : std::string::npos;
    const bool has_count = count != std::string::npos;
    counted += static_cast<int>(has_count);
    EXPECT_EQ(32 * one.fields.barrier_warps, has_count ? std::stoi(one.operands.substr(count + 2), nullptr, 16) : 0);
  }
  EXPECT_GT(counted, 1);
}

TEST(Opcodes, AccessWidthsAreNvdisasms) {
  const std::map<std::string, int> widths{{"U8", 1}, {"S8", 1}, {"U16", 2}, {"S16", 2}, {"64", 8}, {"128", 16}};
  int accesses = 0;
  for (const Disassembled& one : recording()) {
    if (!one.fields.opcode.is_among({"LD", "LDG", "LDC", "LDL", "LDS", "ST", "STG", "STL", "STS"})) continue;
    ++accesses;
    int expected = 4;
    for (const auto& [suffix, bytes] : widths) expected = one.has(suffix) ? bytes : expected;
    EXPECT_EQ(one.fields.bytes, expected) << one.mnemonic;
  }
  EXPECT_GT(accesses, 0);
}

}  // namespace
}  // namespace warpwhy::binary
