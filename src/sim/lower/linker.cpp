#include "sim/lower/linker.h"

#include <algorithm>

#include "sim/address_spaces.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

bool is_indirect_call(const ptx::Instruction& instruction) {
  return instruction.opcode == "call" &&
         std::any_of(instruction.operands.begin(), instruction.operands.end(),
                     [](const ptx::Operand& operand) { return operand.kind == ptx::Operand::Kind::kRegister; });
}

bool uses_cluster(const ptx::Instruction& instruction) {
  return instruction.opcode == "mapa" || instruction.opcode == "getctarank" ||
         (instruction.opcode == "barrier" && instruction.has("cluster"));
}

}  // namespace

Linker::Linker(const Module& module, const Symbol& kernel, Program& program) : module_(module), program_(program) {
  add_function(kernel);
  // NOLINTNEXTLINE(modernize-loop-convert): scanning adds functions.
  for (size_t index = 0; index < program_.functions.size(); ++index) scan(program_.functions[index]);
  lay_out_shared_memory();
}

void Linker::add_function(const Symbol& symbol) {
  const auto index = static_cast<uint32_t>(program_.functions.size());
  if (!function_indices_.emplace(symbol.function, index).second) return;
  program_.function_at_address[symbol.region.address] = index;
  program_.functions.push_back({.syntax = symbol.function,
                                .unit = symbol.unit,
                                .module = &module_.unit(symbol.unit),
                                .body = ptx::parse_body(*symbol.function)});
}

void Linker::scan(const Function& function) {
  for (const ptx::Variable& variable : function.body.variables) add_shared(variable);
  for (const ptx::Instruction& instruction : function.body.instructions) {
    for (const ptx::Operand& operand : instruction.operands) scan(function, operand);
    program_.sees_ranks = program_.sees_ranks || uses_cluster(instruction);
    if (!is_indirect_call(instruction)) continue;
    // Another kernel may have taken the address, so any function could be the one.
    for (const Symbol* symbol : module_.functions_with_address_taken()) add_function(*symbol);
  }
}

void Linker::scan(const Function& function, const ptx::Operand& operand) {
  for (const ptx::Operand& part : operand.parts) scan(function, part);
  if (operand.kind != ptx::Operand::Kind::kName) return;
  const Symbol* symbol = module_.find(function.unit, operand.name);
  if (symbol == nullptr) return;
  if (symbol->variable != nullptr) {
    add_shared(*symbol->variable);
  } else if (!symbol->function->is_kernel) {
    add_function(*symbol);
  }
}

void Linker::add_shared(const ptx::Variable& variable) {
  if (variable.space == ptx::StateSpace::kShared && shared_offsets_.emplace(&variable, 0).second) {
    shared_variables_.push_back(&variable);
  }
}

void Linker::lay_out_shared_memory() {
  constexpr uint64_t kMostBytes = 1 << 24;
  std::stable_partition(shared_variables_.begin(), shared_variables_.end(),
                        [](const ptx::Variable* variable) { return variable->bytes > 0; });
  uint64_t dynamic_alignment = 16;
  for (const ptx::Variable* variable : shared_variables_) {
    if (variable->bytes == 0) dynamic_alignment = std::max<uint64_t>(dynamic_alignment, variable->alignment);
  }
  uint64_t end = kReservedSharedBytes;
  for (const ptx::Variable* variable : shared_variables_) {
    const auto offset =
        static_cast<uint32_t>(round_up(end, variable->bytes > 0 ? variable->alignment : dynamic_alignment));
    end = offset + variable->bytes;
    if (end > kMostBytes) fail("the shared variable {} is larger than any GPU's shared memory", variable->name);
    shared_offsets_[variable] = offset;
    program_.shared_variables.push_back({variable->name, offset, static_cast<uint32_t>(variable->bytes)});
  }
  program_.static_shared_end = static_cast<uint32_t>(end);
}

}  // namespace warpwhy::sim
