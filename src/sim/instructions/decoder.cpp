#include "sim/instructions/decoder.h"

#include <algorithm>

#include "sim/lower/function_builder.h"

namespace warpwhy::sim {

std::string_view Decoder::opcode() const { return builder_.syntax().opcode; }

bool Decoder::has(std::string_view modifier) const {
  const std::vector<ptx::Modifier>& modifiers = builder_.untaken_modifiers();
  return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
}

bool Decoder::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

std::optional<int> Decoder::take_one_of(std::initializer_list<std::string_view> choices) {
  std::vector<ptx::Modifier>& modifiers = builder_.untaken_modifiers();
  const auto found = std::find_first_of(modifiers.begin(), modifiers.end(), choices.begin(), choices.end());
  if (found == modifiers.end()) return std::nullopt;
  const auto choice = std::find(choices.begin(), choices.end(), found->name) - choices.begin();
  modifiers.erase(found);
  return static_cast<int>(choice);
}

std::optional<ptx::Type> Decoder::peek_type() const {
  for (const ptx::Modifier& modifier : builder_.untaken_modifiers()) {
    if (modifier.type) return modifier.type;
  }
  return std::nullopt;
}

ptx::Type Decoder::take_type() {
  for (const ptx::Modifier modifier : builder_.untaken_modifiers()) {
    if (modifier.type && take(modifier.name)) return *modifier.type;
  }
  unsupported("its type");
}

int Decoder::operand_count() const {
  const size_t replaced = builder_.replaced_operands().size();
  return static_cast<int>(replaced > 0 ? replaced : builder_.syntax().operands.size());
}

Value Decoder::operand(int index) const {
  if (index >= operand_count()) unsupported("too few operands");
  if (!builder_.replaced_operands().empty()) return builder_.replaced_operands()[index];
  return {.operand = &builder_.syntax().operands[index]};
}

int Decoder::part_count(int index) const {
  const ptx::Operand& whole = *operand(index).operand;
  return whole.kind == ptx::Operand::Kind::kList ? static_cast<int>(whole.parts.size()) : 1;
}

Value Decoder::part(int index, int part) const {
  if (part >= part_count(index)) unsupported("a vector with too few elements");
  const ptx::Operand& whole = *operand(index).operand;
  return {.operand = whole.kind == ptx::Operand::Kind::kList ? &whole.parts[part] : &whole};
}

uint64_t Decoder::literal(int index) const {
  const ptx::Operand& value = *operand(index).operand;
  if (value.kind != ptx::Operand::Kind::kLiteral) unsupported("an operand that must be a constant");
  return value.literal.bits;
}

Value Decoder::temporary(Form form) { return builder_.temporary(form); }

Value Decoder::carry() { return builder_.carry(); }

void Decoder::counts_as(Work work, int flops) {
  builder_.instruction().work = work;
  builder_.instruction().flops = static_cast<uint32_t>(flops);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): families call it on their decoder.
void Decoder::unsupported(std::string reason) const { throw Unsupported{std::move(reason)}; }

void Decoder::emit_op(const Emission& emission) { builder_.emit(emission); }

void Decoder::emit_function(Handlers handlers, std::span<const Form> forms, std::initializer_list<Value> values,
                            uint32_t flags, Primitive primitive) {
  if (forms.back() == Form::kNone) forms = forms.first(forms.size() - 1);
  const size_t given = values.size() > 0 ? values.size() : operand_count();
  if (given != forms.size()) unsupported("this number of operands");
  std::vector<Typed> typed;
  for (size_t index = 0; index < given; ++index) {
    typed.push_back({values.size() > 0 ? values.begin()[index] : operand(static_cast<int>(index)), forms[index]});
  }
  const std::span<const Typed> all(typed);
  builder_.emit({.handlers = handlers,
                 .destinations = all.first(1),
                 .sources = all.subspan(1),
                 .flags = flags,
                 .pure = true,
                 .primitive = primitive});
}

}  // namespace warpwhy::sim
