// The syntax tree of a PTX module. Its names point into the module's own copy of the text.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/modifier.h"
#include "support/dim3.h"

namespace warpwhy::ptx {

/// A place in the CUDA source.
struct Location {
  int file = 0, line = 0, column = 0;
  int inlined_at = -1;  ///< The call that brought the code here, as an index into Body::locations.
};

/// A number as it was written, before an instruction gives it a type.
struct Literal {
  enum class Kind : uint8_t { kInteger, kFloat32, kFloat64 };

  Kind kind = Kind::kInteger;
  uint64_t bits = 0;

  uint32_t as_float32() const;
  uint64_t as_float64() const;
};

struct Operand {
  enum class Kind : uint8_t {
    kLiteral,
    kRegister,  ///< `index` into Body::registers.
    kVariable,  ///< `index` into Body::variables.
    kLabel,     ///< `index` into Body::labels.
    kName,      ///< Declared outside the function, or a special register.
    kSink,      ///< `_`
    kList,      ///< `{a, b}`, `p|q` or `(a, b)`
    kAddress,   ///< `[base + offset]` or `[texture, coordinates]`
  };

  Kind kind = Kind::kSink;
  bool negated = false;  ///< By `!` or `-`.
  int index = -1;
  Literal literal;
  int64_t offset = 0;  ///< Added to a name's address, or to a register inside an address.
  std::string_view name;
  std::string_view selector;  ///< "x" of `%tid.x`, "b0" of `%r1.b0`.
  std::vector<Operand> parts;
};

struct Instruction {
  std::string_view opcode;
  std::vector<Modifier> modifiers;
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  int ptx_line = 0;
  int location = -1;  ///< Index into Body::locations.

  bool has(std::string_view modifier) const { return has_any({modifier}); }
  bool has_any(std::initializer_list<std::string_view> names) const;
  StateSpace space() const;
  /// The modifier that gives the type of its result, or of what it stores. Null if it has none.
  const Modifier* result_type() const;
  /// The last type that it names, which is that of its sources.
  std::optional<Type> source_type() const;
  bool names_a_float() const;
  /// "ld.global.f32".
  std::string spelling() const;
};

/// One element of a variable's initial value: a number, or an address or one byte of it.
struct InitialValue {
  Literal literal;  ///< With a `symbol`, the offset from it.
  std::string_view symbol;
  uint64_t mask = 0;  ///< If not zero, the byte of the address that is meant.
};

struct Variable {
  std::string_view name;
  StateSpace space = StateSpace::kGlobal;
  Type type = Type::kB8;
  uint32_t alignment = 1;
  uint64_t bytes = 0;
  bool is_extern = false, is_visible = false, is_managed = false;
  std::vector<InitialValue> initial;
};

struct Register {
  std::string_view name;
  Type type = Type::kB32;
};

struct Label {
  int instruction = 0;       ///< The one that follows it.
  std::vector<int> targets;  ///< For `.branchtargets`, indices into Body::labels.
};

/// A function's statements, with nested scopes resolved.
struct Body {
  std::vector<Register> registers;  ///< Only those that are used.
  std::vector<Variable> variables;  ///< Results, then parameters, then those that the body declares.
  std::vector<Label> labels;
  std::vector<Location> locations;
  std::vector<Instruction> instructions;
};

struct Function {
  std::string_view name;
  bool is_kernel = false, is_visible = false;
  std::vector<Variable> results, parameters;
  std::optional<Dim3> max_threads, required_threads, required_cluster;
  bool needs_cluster = false;  ///< Its launches must have a cluster's shape.
  uint32_t max_cluster_blocks = 0;
  std::string_view body_text;  ///< With its braces; empty for a declaration.
  int body_line = 0;
};

struct Module {
  std::shared_ptr<const std::string> text;
  int target = 0;  ///< 90 for sm_90.
  bool is_debug = false;
  std::map<int, std::string> files;
  std::vector<Variable> variables;
  std::vector<Function> functions;
};

/// Reads everything but the functions' bodies, most of which a run never needs. Both throw Error, with the line.
Module parse_module(std::string text);
Body parse_body(const Function& function);

/// The module's `target`, from its first lines alone.
int read_target(std::string_view text);

/// The position of the function's own first line, without reading its body.
std::optional<Location> first_location(const Function& function);

}  // namespace warpwhy::ptx
