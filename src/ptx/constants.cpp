#include "ptx/constants.h"

#include <array>
#include <bit>
#include <charconv>

#include "support/error.h"

namespace warpwhy::ptx {
namespace {

template <class Number, class... Base>
Number read_digits(const Lexer& lexer, std::string_view digits, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base...);
  if (error != std::errc{} || end != digits.data() + digits.size()) lexer.reject_expecting("a number");
  return value;
}

Literal read_number(const Lexer& lexer) {
  if (lexer.at("WARP_SZ")) return {.bits = 32};
  if (!lexer.at(Token::Kind::kNumber)) lexer.reject_expecting("a number");
  std::string_view text = lexer.peek().text;
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (prefix == 'f') return {Literal::Kind::kFloat32, read_digits<uint32_t>(lexer, text.substr(2), 16)};
  if (prefix == 'd') return {Literal::Kind::kFloat64, read_digits<uint64_t>(lexer, text.substr(2), 16)};
  if (text.ends_with('U') || text.ends_with('u')) text.remove_suffix(1);
  if (prefix == 'x') return {.bits = read_digits<uint64_t>(lexer, text.substr(2), 16)};
  if (prefix == 'b') return {.bits = read_digits<uint64_t>(lexer, text.substr(2), 2)};
  if (text.find_first_of(".eE") != std::string_view::npos) {
    return {Literal::Kind::kFloat64, std::bit_cast<uint64_t>(read_digits<double>(lexer, text))};
  }
  return {.bits = read_digits<uint64_t>(lexer, text, text[0] == '0' ? 8 : 10)};
}

Literal negate(Literal value) {
  switch (value.kind) {
    case Literal::Kind::kInteger: return {value.kind, -value.bits};
    case Literal::Kind::kFloat32: return {value.kind, value.bits ^ (uint64_t{1} << 31)};
    default: return {value.kind, value.bits ^ (uint64_t{1} << 63)};
  }
}

int precedence(const Lexer& lexer) {
  static constexpr std::array<std::pair<std::string_view, int>, 10> kOperators{
      {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4}, {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6}, {"%", 6}}};
  if (!lexer.at(Token::Kind::kPunctuation)) return 0;
  for (const auto& [text, rank] : kOperators) {
    if (lexer.at(text)) return rank;
  }
  return 0;
}

uint64_t combine(const Lexer& lexer, char operation, uint64_t left, uint64_t right) {
  const auto signed_left = static_cast<int64_t>(left);
  const auto signed_right = static_cast<int64_t>(right);
  switch (operation) {
    case '|': return left | right;
    case '^': return left ^ right;
    case '&': return left & right;
    case '<': return left << (right % 64);
    case '>': return signed_left >> (right % 64);
    case '+': return left + right;
    case '-': return left - right;
    case '*': return left * right;
    default: break;
  }
  if (right == 0) lexer.reject("a constant is divided by zero");
  if (operation == '%') return left % right;
  return signed_right == -1 ? -left : signed_left / signed_right;
}

Literal parse_expression(Lexer& lexer, int weakest, int depth);

Literal parse_term(Lexer& lexer, int depth) {
  if (depth > kMaxNesting) lexer.reject("an expression is nested too deeply");
  if (lexer.accept("+")) return parse_term(lexer, depth + 1);
  if (lexer.accept("-")) return negate(parse_term(lexer, depth + 1));
  if (lexer.accept("~")) return {.bits = ~parse_term(lexer, depth + 1).bits};
  if (lexer.accept("!")) return {.bits = static_cast<uint64_t>(parse_term(lexer, depth + 1).bits == 0)};
  if (lexer.accept("(")) {
    const Literal value = parse_expression(lexer, 1, depth + 1);
    lexer.expect(")");
    return value;
  }
  const Literal value = read_number(lexer);
  lexer.next();
  return value;
}

Literal parse_expression(Lexer& lexer, int weakest, int depth) {
  Literal left = parse_term(lexer, depth);
  for (int rank = precedence(lexer); rank >= weakest; rank = precedence(lexer)) {
    const char operation = lexer.next().text[0];
    const Literal right = parse_expression(lexer, rank + 1, depth + 1);
    if (left.kind != Literal::Kind::kInteger || right.kind != Literal::Kind::kInteger) {
      lexer.reject("arithmetic on floating-point constants is not supported");
    }
    left.bits = combine(lexer, operation, left.bits, right.bits);
  }
  return left;
}

}  // namespace

Literal parse_constant(Lexer& lexer) { return parse_expression(lexer, 1, 0); }

uint64_t parse_count(Lexer& lexer, uint64_t most) {
  const Literal value = read_number(lexer);
  if (value.kind != Literal::Kind::kInteger || value.bits > most) {
    lexer.reject_expecting(fmt::format("an integer of at most {}", most));
  }
  lexer.next();
  return value.bits;
}

}  // namespace warpwhy::ptx
