// The tool with which an instruction family turns one PTX instruction into ops.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "ptx/type.h"
#include "sim/lanewise.h"
#include "sim/work.h"

namespace warpwhy::ptx {
struct Operand;
}

namespace warpwhy::sim {

/// Thrown while decoding. The instruction then stops a kernel that reaches it, and no other.
struct Unsupported {
  std::string reason;
};

/// How a handler sees an operand.
enum class Form : uint8_t { kPredicate, kUnsigned32, kSigned32, kFloat32, kBits64, kFloat64, kNone };

template <class T>
constexpr Form form_of() {
  if (std::is_same_v<T, Flags>) return Form::kNone;
  if (std::is_same_v<T, bool>) return Form::kPredicate;
  if (std::is_floating_point_v<T>) return sizeof(T) == 8 ? Form::kFloat64 : Form::kFloat32;
  if (sizeof(T) == 8) return Form::kBits64;
  return std::is_signed_v<T> ? Form::kSigned32 : Form::kUnsigned32;
}

inline Form form_of(ptx::Type type) {
  if (type == ptx::Type::kPred) return Form::kPredicate;
  if (type == ptx::Type::kF32) return Form::kFloat32;
  if (type == ptx::Type::kF64) return Form::kFloat64;
  if (ptx::size_of(type) >= 8) return Form::kBits64;
  return ptx::is_signed(type) ? Form::kSigned32 : Form::kUnsigned32;
}

/// An operand of the instruction, a temporary, a constant or the carry flag. It becomes a register or a constant of
/// the right form when an op is emitted with it: literals are converted, `!p` is negated, `_` is discarded, and a
/// register that is wider than the op's type is truncated or extended.
struct Value {
  const ptx::Operand* operand = nullptr;
  int32_t id = -1;
  std::optional<uint64_t> bits;

  static Value constant(uint64_t bits) { return {nullptr, -1, bits}; }
};

struct Typed {
  Value value;
  Form form;
};

/// One op to add to the program.
struct Emission {
  Handlers handlers;
  std::span<const Typed> destinations, sources;
  uint32_t flags = 0;
  int64_t offset = 0;
  bool pure = false;  ///< Each lane of its one result depends on that lane's sources alone.
  Primitive primitive;
};

class FunctionBuilder;

/// A modifier that is left untaken makes the instruction unsupported, so none is ever ignored by accident.
class Decoder {
 public:
  explicit Decoder(FunctionBuilder& builder) : builder_(builder) {}

  /// "add" of "add.rn.f32".
  std::string_view opcode() const;
  /// Modifiers are named without their dot, and found in any position.
  bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  /// The position in `choices` of the first modifier that is among them.
  std::optional<int> take_one_of(std::initializer_list<std::string_view> choices);
  /// The first type that is still there; `take_type` throws Unsupported if none is.
  std::optional<ptx::Type> peek_type() const;
  ptx::Type take_type();

  int operand_count() const;
  Value operand(int index) const;
  /// The parts of `{a, b}` or `p|q`. Any other operand has one part: itself.
  int part_count(int index) const;
  Value part(int index, int part) const;
  /// The value of an operand that must be an integer literal.
  uint64_t literal(int index) const;
  Value temporary(Form form);
  /// The flag of add.cc and its kin, as an unsigned 32-bit 0 or 1.
  Value carry();

  /// What the instruction counts as: kInteger unless this is called. `flops` is for one lane.
  void counts_as(Work work, int flops = 0);
  [[noreturn]] void unsupported(std::string reason = {}) const;

  /// `values[0] = Function(values[1], ...)`, as vector code. For common operations that have no branches or calls.
  /// The types come from the function; `bool` is a predicate, and a last parameter of type Flags gets `flags`.
  /// An op that names its Operation is compiled to host code.
  template <auto Function, Operation Named = Operation::kNone>
  void emit(std::initializer_list<Value> values = {}, uint32_t flags = 0) {
    emit_function(vector_handlers<Lanewise<Function, true>>(), forms_of(Function), values, flags,
                  primitive_of(Named, Function));
  }
  /// The same, one active lane at a time: slower to run, and far smaller. With no `values`, both take the
  /// instruction's own operands in order.
  template <auto Function>
  void emit_scalar(std::initializer_list<Value> values = {}, uint32_t flags = 0) {
    emit_function(scalar_handlers<Lanewise<Function, false>>(), forms_of(Function), values, flags);
  }
  /// For a function from Masks to a Mask, on predicates.
  template <auto Function, Operation Named>
  void emit_on_predicates(std::initializer_list<Value> values = {}) {
    auto forms = forms_of(Function);
    forms.fill(Form::kPredicate);
    emit_function(scalar_handlers<Maskwise<Function>>(), forms, values, 0, {Named});
  }
  void emit_op(const Emission& emission);

  /// For the families that need more than operands: memory and control flow.
  FunctionBuilder& builder() { return builder_; }

 private:
  template <class Result, class... Sources>
  static constexpr std::array<Form, 1 + sizeof...(Sources)> forms_of(Result (* /*function*/)(Sources...)) {
    return {form_of<Result>(), form_of<Sources>()...};
  }
  void emit_function(Handlers handlers, std::span<const Form> forms, std::initializer_list<Value> values,
                     uint32_t flags, Primitive primitive = {});

  FunctionBuilder& builder_;
};

}  // namespace warpwhy::sim
