#include "sim/module.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/address_spaces.h"
#include "support/error.h"

namespace warpwhy::sim {

Module::Module(std::vector<ptx::Module> units, const Allocate& allocate)
    : units_(std::move(units)), private_symbols_(units_.size()) {
  for (size_t unit = 0; unit < units_.size(); ++unit) define(static_cast<int>(unit), allocate);
  for (size_t unit = 0; unit < units_.size(); ++unit) {
    for (const ptx::Variable& variable : units_[unit].variables) {
      const Symbol* symbol = find(static_cast<int>(unit), variable.name);
      if (symbol != nullptr && symbol->variable == &variable && symbol->region.data != nullptr) initialise(*symbol);
    }
  }
}

const Symbol* Module::find(int unit, std::string_view name) const {
  for (const Table* table : {&private_symbols_[unit], &visible_symbols_}) {
    if (const auto found = table->find(name); found != table->end()) return &found->second;
  }
  return nullptr;
}

const Symbol* Module::find(std::string_view name) const {
  for (size_t unit = 0; unit < units_.size(); ++unit) {
    if (const Symbol* symbol = find(static_cast<int>(unit), name)) return symbol;
  }
  return nullptr;
}

const std::vector<const Symbol*>& Module::functions_with_address_taken() const {
  std::call_once(bodies_searched_, [&] {
    for (size_t unit = 0; unit < units_.size(); ++unit) search_for_function_addresses(static_cast<int>(unit));
  });
  return address_taken_;
}

void Module::search_for_function_addresses(int unit) const {
  for (const ptx::Function& function : units_[unit].functions) {
    if (function.body_text.empty()) continue;
    for (const ptx::Instruction& instruction : ptx::parse_body(function).instructions) {
      if (instruction.opcode != "mov" || instruction.operands.size() != 2) continue;
      const Symbol* symbol = find(unit, instruction.operands[1].name);
      if (symbol != nullptr && symbol->function != nullptr && !symbol->function->is_kernel) {
        address_taken_.push_back(symbol);
      }
    }
  }
}

// Of several weak definitions, the first is kept.
void Module::define(int unit, const Allocate& allocate) {
  for (const ptx::Function& function : units_[unit].functions) {
    if (function.body_text.empty()) continue;
    Table& table = function.is_visible ? visible_symbols_ : private_symbols_[unit];
    const Region code{.address = kCodeWindow + 16 * ++function_count_};
    table.emplace(function.name, Symbol{.unit = unit, .function = &function, .region = code});
  }
  for (const ptx::Variable& variable : units_[unit].variables) {
    const bool is_shared = variable.space == ptx::StateSpace::kShared;
    const bool is_dynamic_shared = is_shared && variable.bytes == 0;
    if (variable.is_extern && !is_dynamic_shared) continue;
    Table& table = variable.is_visible ? visible_symbols_ : private_symbols_[unit];
    if (table.contains(variable.name)) continue;
    table[variable.name] = {.unit = unit, .variable = &variable, .region = is_shared ? Region{} : allocate(variable)};
  }
}

void Module::initialise(const Symbol& symbol) {
  const ptx::Variable& variable = *symbol.variable;
  const size_t element_bytes = ptx::size_of(variable.type);
  std::byte* element = symbol.region.data;
  for (const ptx::InitialValue& value : variable.initial) {
    uint64_t bits = element_bytes == 4 ? value.literal.as_float32() : value.literal.as_float64();
    if (!value.symbol.empty()) {
      // A pure virtual function's entry names a function that no unit defines, and stays null.
      const Symbol* target = find(symbol.unit, value.symbol);
      if (target != nullptr && target->function != nullptr && !target->function->is_kernel) {
        address_taken_.push_back(target);
      }
      bits = target != nullptr ? target->region.address + value.literal.bits : 0;
      if (value.mask != 0) bits = (bits & value.mask) >> std::countr_zero(value.mask);
    }
    std::memcpy(element, &bits, std::min(element_bytes, sizeof bits));
    element += element_bytes;
  }
}

}  // namespace warpwhy::sim
