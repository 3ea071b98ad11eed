// The builder's way from PTX operands to virtual registers.
#include "sim/address_spaces.h"
#include "sim/instructions/special_registers.h"
#include "sim/lower/function_builder.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

using OperandKind = ptx::Operand::Kind;

Width width_of(Form form) {
  if (form == Form::kPredicate) return Width::kPredicate;
  return form == Form::kBits64 || form == Form::kFloat64 ? Width::k64 : Width::k32;
}

Width width_of(ptx::Type type) {
  if (type == ptx::Type::kPred) return Width::kPredicate;
  return ptx::size_of(type) >= 8 ? Width::k64 : Width::k32;
}

/// `{%r1}` means `%r1`.
const ptx::Operand& unwrapped(const ptx::Operand& operand) {
  return operand.kind == OperandKind::kList && operand.parts.size() == 1 ? operand.parts[0] : operand;
}

void count_mentions(const ptx::Operand& operand, std::vector<int>& counts) {
  if (operand.kind == OperandKind::kRegister) ++counts[operand.index];
  for (const ptx::Operand& part : operand.parts) count_mentions(part, counts);
}

template <class To, class From>
To resize(From value) {
  return static_cast<To>(value);
}
Mask same_lanes(Mask lanes) { return lanes; }
Mask other_lanes(Mask lanes) { return ~lanes; }

}  // namespace

void FunctionBuilder::survey_registers() {
  const ptx::Body& body = function_.body;
  for (const ptx::Register& declared : body.registers) {
    register_ids_.push_back(new_register(width_of(declared.type)));
    if (declared.type == ptx::Type::kB128) new_register(Width::k64);
  }
  mentions_.resize(body.registers.size());
  known_integers_.resize(body.registers.size());
  std::vector<int> as_first_operand(body.registers.size());
  for (const ptx::Instruction& instruction : body.instructions) {
    const std::vector<ptx::Operand>& operands = instruction.operands;
    for (const ptx::Operand& operand : operands) count_mentions(operand, mentions_);
    if (!operands.empty()) count_mentions(operands[0], as_first_operand);
    if (instruction.opcode == "mov" && !instruction.guard && operands.size() == 2 &&
        operands[0].kind == OperandKind::kRegister && operands[1].kind == OperandKind::kLiteral) {
      known_integers_[operands[0].index] = operands[1].literal.bits;
    }
  }
  for (size_t index = 0; index < known_integers_.size(); ++index) {
    if (as_first_operand[index] != 1) known_integers_[index].reset();
  }
}

Value FunctionBuilder::temporary(Form form) { return {.id = new_register(width_of(form))}; }

Value FunctionBuilder::carry() {
  if (!carry_) carry_ = temporary(Form::kUnsigned32);
  return *carry_;
}

Value FunctionBuilder::half(Value value, int index) const {
  const ptx::Operand& operand = *value.operand;
  if (operand.kind == OperandKind::kSink) return value;
  if (operand.kind != OperandKind::kRegister || function_.body.registers[operand.index].type != ptx::Type::kB128) {
    throw Unsupported{"an operand that is no 128-bit register"};
  }
  return {.id = register_ids_[operand.index] + index};
}

std::optional<Placement> FunctionBuilder::placement(const ptx::Operand& name) const {
  if (name.kind == OperandKind::kVariable) return variables_[name.index];
  const Symbol* symbol = name.kind == OperandKind::kName ? linker_.module().find(function_.unit, name.name) : nullptr;
  if (symbol == nullptr) return std::nullopt;
  if (symbol->variable == nullptr) return Placement{.address = symbol->region.address};
  const ptx::Variable& variable = *symbol->variable;
  const bool is_shared = variable.space == ptx::StateSpace::kShared;
  return Placement{variable.space, is_shared ? linker_.shared_offset(variable) : symbol->region.address,
                   variable.bytes};
}

std::optional<uint64_t> FunctionBuilder::known_integer(Value value) const {
  if (value.operand == nullptr) return value.bits;
  if (value.operand->kind == OperandKind::kLiteral) return value.operand->literal.bits;
  return value.operand->kind == OperandKind::kRegister ? known_integers_[value.operand->index] : std::nullopt;
}

bool FunctionBuilder::is_read(Value value) const {
  return value.operand != nullptr && value.operand->kind == OperandKind::kRegister &&
         mentions_[value.operand->index] > 1;
}

void FunctionBuilder::emit(const Emission& emission, uint32_t site) {
  DraftOp op{.op = {.run = emission.handlers.for_host(options_.vectors),
                    .offset = emission.offset,
                    .flags = emission.flags,
                    .instruction = static_cast<uint32_t>(std::max<size_t>(program_.instructions.size(), 1)) - 1,
                    .site = site},
             .is_pure = emission.pure && emission.destinations.size() == 1,
             .is_guarded = is_guarded_,
             .primitive = emission.primitive};
  for (const Typed& source : emission.sources) op.sources.push_back(resolve_source(source));

  std::vector<int> targets;
  for (const Typed& destination : emission.destinations) {
    const Width width = width_of(destination.form);
    const int target = targets.emplace_back(resolve_destination(destination.value, width));
    op.destinations.push_back(draft_.registers[target].width == width ? target : new_register(width));
  }
  const std::vector<int> results = op.destinations;
  current().ops.push_back(std::move(op));
  for (size_t index = 0; index < results.size(); ++index) {
    if (results[index] == targets[index]) continue;
    emit_resize(targets[index], results[index], emission.destinations[index].form == Form::kSigned32);
  }
}

void FunctionBuilder::emit_copy(Typed destination, Value source) {
  const Width width = width_of(destination.form);
  const Typed resolved{{.id = resolve_source({source, destination.form})}, destination.form};
  const Handlers handlers = width == Width::k64   ? vector_handlers<Lanewise<resize<uint64_t, uint64_t>, true>>()
                            : width == Width::k32 ? vector_handlers<Lanewise<resize<uint32_t, uint32_t>, true>>()
                                                  : scalar_handlers<Maskwise<same_lanes>>();
  const size_t position = current().ops.size();
  const LaneType bits = width == Width::k64 ? LaneType::of<uint64_t>() : LaneType::of<uint32_t>();
  emit({.handlers = handlers,
        .destinations = {&destination, 1},
        .sources = {&resolved, 1},
        .pure = true,
        .primitive = {Operation::kConvert, bits, bits}});
  current().ops[position].is_copy = true;
}

int FunctionBuilder::new_register(Width width) {
  draft_.registers.push_back({.width = width});
  return static_cast<int>(draft_.registers.size()) - 1;
}

int FunctionBuilder::literal_register(Width width, uint64_t bits) {
  if (width == Width::kPredicate) bits = bits != 0 ? kAllLanes : 0;
  if (width == Width::k32) bits = static_cast<uint32_t>(bits);
  const auto [entry, is_new] = literals_.emplace(std::pair{width, bits}, static_cast<int>(draft_.registers.size()));
  if (is_new) draft_.registers.push_back({.width = width, .literal = bits, .is_invariant = true});
  return entry->second;
}

int FunctionBuilder::resolve_source(Typed source) {
  const Width width = width_of(source.form);
  if (source.value.bits) return literal_register(width, *source.value.bits);
  int id = source.value.id;
  bool negated = false;
  if (source.value.operand != nullptr) {
    const ptx::Operand& operand = unwrapped(*source.value.operand);
    if (operand.kind == OperandKind::kLiteral) {
      // ptxas does not widen a 0f literal for a 64-bit instruction, but takes its bits.
      return literal_register(width, width == Width::k64 ? operand.literal.bits : operand.literal.as_float32());
    }
    if (operand.kind != OperandKind::kRegister) return resolve_name(operand, source.form);
    id = register_ids_[operand.index];
    negated = operand.negated && width == Width::kPredicate;
  }
  if (draft_.registers[id].width != width) {
    const int resized = new_register(width);
    emit_resize(resized, id, false);
    return resized;
  }
  if (!negated) return id;
  const Value inverse = temporary(Form::kPredicate);
  Decoder(*this).emit_on_predicates<other_lanes, Operation::kNot>({inverse, {.id = id}});
  return inverse.id;
}

int FunctionBuilder::resolve_name(const ptx::Operand& name, Form form) {
  if (name.kind != OperandKind::kName && name.kind != OperandKind::kVariable) {
    throw Unsupported{"an operand of a kind that it cannot take"};
  }
  const std::optional<Placement> place = placement(name);
  if (place && place->space == ptx::StateSpace::kShared && program_.sees_ranks) {
    Decoder decoder(*this);
    return emit_own_shared_address(decoder, form, static_cast<int64_t>(place->address) + name.offset).id;
  }
  // A kernel's own frame starts at zero.
  if (place && (!place->in_frame || function_.syntax->is_kernel)) {
    return literal_register(width_of(form), place->address + name.offset);
  }
  Decoder decoder(*this);
  const Value value = temporary(form);
  if (place) {
    emit_frame_address(decoder, {value, form}, static_cast<int64_t>(place->address) + name.offset);
  } else {
    emit_special_register(decoder, {value, form}, name);
  }
  return value.id;
}

int FunctionBuilder::resolve_destination(Value value, Width width) {
  if (value.operand == nullptr && value.id >= 0) return value.id;
  const ptx::Operand* operand = value.operand != nullptr ? &unwrapped(*value.operand) : nullptr;
  if (operand != nullptr && operand->kind == OperandKind::kSink) return new_register(width);
  if (operand == nullptr || operand->kind != OperandKind::kRegister) throw Unsupported{"a result that is no register"};
  return register_ids_[operand->index];
}

void FunctionBuilder::emit_resize(int destination, int source, bool is_signed) {
  const Width from = draft_.registers[source].width;
  if (from == Width::kPredicate || draft_.registers[destination].width == Width::kPredicate) {
    throw Unsupported{"a predicate in place of a number, or the reverse"};
  }
  Decoder decoder(*this);
  const std::initializer_list<Value> values = {{.id = destination}, {.id = source}};
  if (from == Width::k64) {
    decoder.emit<resize<uint32_t, uint64_t>, Operation::kConvert>(values);
  } else if (is_signed) {
    decoder.emit<resize<int64_t, int32_t>, Operation::kConvert>(values);
  } else {
    decoder.emit<resize<uint64_t, uint32_t>, Operation::kConvert>(values);
  }
}

}  // namespace warpwhy::sim
