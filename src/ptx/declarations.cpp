#include "ptx/declarations.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "ptx/constants.h"

namespace warpwhy::ptx {
namespace {

constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 40;
constexpr uint64_t kMaxPaddedValues = uint64_t{1} << 20;
constexpr uint64_t kMaxAlignment = uint64_t{1} << 20;

uint32_t parse_alignment(Lexer& lexer) {
  const uint64_t alignment = parse_count(lexer, kMaxAlignment);
  if (!std::has_single_bit(alignment)) lexer.reject("an alignment must be a power of two");
  return static_cast<uint32_t>(alignment);
}

/// Reads what precedes the name. The result's `bytes` are those of one element.
Variable parse_attributes(Lexer& lexer) {
  const std::optional<StateSpace> space = peek_state_space(lexer);
  if (!space) lexer.reject_expecting("a state space such as .param");
  lexer.next();
  Variable variable{.space = *space};
  uint32_t vector_length = 1;
  bool describes_pointee = false;
  while (lexer.at(Token::Kind::kDirective)) {
    if (lexer.accept(".align")) {
      const uint32_t alignment = parse_alignment(lexer);
      if (!describes_pointee) variable.alignment = alignment;
    } else if (lexer.accept(".attribute")) {
      lexer.expect("(");
      lexer.expect(".managed");
      lexer.expect(")");
      variable.is_managed = true;
    } else if (lexer.at(".ptr") || (describes_pointee && peek_state_space(lexer))) {
      describes_pointee = true;
      lexer.next();
    } else if (lexer.at(".v2") || lexer.at(".v4")) {
      vector_length = lexer.next().text[2] - '0';
    } else {
      const std::optional<Type> type = parse_type(lexer.peek().text.substr(1));
      if (!type) lexer.reject_expecting("a type");
      variable.type = *type;
      lexer.next();
    }
  }
  variable.bytes = uint64_t{vector_length} * size_of(variable.type);
  variable.alignment = std::max(variable.alignment, static_cast<uint32_t>(variable.bytes));
  return variable;
}

/// Reads a name and its dimensions, and returns the number of values in each row of each dimension.
std::vector<uint64_t> parse_declarator(Lexer& lexer, Variable& variable) {
  variable.name = lexer.expect(Token::Kind::kName, "a name");
  std::vector<uint64_t> row_values;
  while (lexer.accept("[")) {
    const uint64_t length = lexer.at("]") ? 0 : parse_constant(lexer).bits;
    if (length > kMaxVariableBytes / std::max<uint64_t>(variable.bytes, 1))
      lexer.reject("a variable is larger than 1 TiB");
    variable.bytes *= length;
    for (uint64_t& values : row_values) values *= length;
    row_values.push_back(length);
    lexer.expect("]");
  }
  return row_values;
}

InitialValue parse_address_value(Lexer& lexer) {
  const bool generic = lexer.accept("generic");
  if (generic) lexer.expect("(");
  InitialValue value{.symbol = lexer.expect(Token::Kind::kName, "a name")};
  if (generic) lexer.expect(")");
  if (lexer.at("+") || lexer.at("-")) value.literal = parse_constant(lexer);
  return value;
}

InitialValue parse_initial_value(Lexer& lexer) {
  if (lexer.at(Token::Kind::kName)) return parse_address_value(lexer);
  const Literal literal = parse_constant(lexer);
  if (!lexer.accept("(")) return {.literal = literal};
  InitialValue value = parse_address_value(lexer);
  value.mask = literal.bits;
  lexer.expect(")");
  return value;
}

void parse_initialiser(Lexer& lexer, const std::vector<uint64_t>& row_values, size_t depth, Variable& variable) {
  if (!lexer.accept("{")) {
    variable.initial.push_back(parse_initial_value(lexer));
    return;
  }
  if (depth > kMaxNesting) lexer.reject("an initial value is nested too deeply");
  const size_t start = variable.initial.size();
  while (!lexer.accept("}")) {
    parse_initialiser(lexer, row_values, depth + 1, variable);
    if (!lexer.at("}")) lexer.expect(",");
  }
  // A short inner row is filled with zeros, so that the next one starts in its place.
  if (depth > 0 && depth < row_values.size() && variable.initial.size() - start < row_values[depth]) {
    if (start + row_values[depth] > kMaxPaddedValues) {
      lexer.reject("an initial value with short rows has more than 1,048,576 elements; write it as one list");
    }
    variable.initial.resize(start + row_values[depth]);
  }
}

}  // namespace

std::optional<StateSpace> peek_state_space(const Lexer& lexer) {
  if (lexer.at(".global")) return StateSpace::kGlobal;
  if (lexer.at(".shared")) return StateSpace::kShared;
  if (lexer.at(".local")) return StateSpace::kLocal;
  if (lexer.at(".const")) return StateSpace::kConst;
  if (lexer.at(".param")) return StateSpace::kParam;
  return std::nullopt;
}

Variable parse_parameter(Lexer& lexer) {
  Variable variable = parse_attributes(lexer);
  parse_declarator(lexer, variable);
  return variable;
}

std::vector<Variable> parse_variables(Lexer& lexer) {
  const Variable shared_attributes = parse_attributes(lexer);
  std::vector<Variable> variables;
  do {
    Variable& variable = variables.emplace_back(shared_attributes);
    const std::vector<uint64_t> row_values = parse_declarator(lexer, variable);
    if (lexer.accept("=")) parse_initialiser(lexer, row_values, 0, variable);
    const uint64_t initial_bytes = variable.initial.size() * size_of(variable.type);
    if (variable.bytes == 0) variable.bytes = initial_bytes;
    if (initial_bytes > variable.bytes) lexer.reject("a variable has more initial values than elements");
  } while (lexer.accept(","));
  lexer.expect(";");
  return variables;
}

Location parse_position(Lexer& lexer) {
  const auto number = [&] { return static_cast<int>(parse_count(lexer, std::numeric_limits<int>::max())); };
  return {.file = number(), .line = number(), .column = number()};
}

}  // namespace warpwhy::ptx
