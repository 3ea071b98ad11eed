#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpwhy::ptx {

struct Token {
  enum class Kind : uint8_t { kEnd, kName, kDirective, kNumber, kString, kPunctuation };

  Kind kind = Kind::kEnd;
  std::string_view text;  ///< A directive keeps its dot; a string loses its quotes.
  int line = 0;
};

/// A cursor over PTX text. Whatever finds something other than it expects throws Error, with the line.
class Lexer {
 public:
  Lexer(std::string_view text, int first_line);

  const Token& peek() const { return token_; }
  bool at(Token::Kind kind) const { return token_.kind == kind; }
  bool at(std::string_view text) const { return token_.text == text && !at(Token::Kind::kString); }
  Token next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view what);

  /// From the `{` at the cursor to its `}`, without making tokens of what lies between.
  std::string_view skip_braces();
  /// To just after the next `;`.
  void skip_statement();

  [[noreturn]] void reject(const std::string& problem) const;
  [[noreturn]] void reject_expecting(std::string_view what) const;

 private:
  bool skip_comment();
  void skip_string();
  void skip_number();
  void read_token();

  std::string_view text_;
  size_t at_ = 0;
  int line_;
  Token token_;
};

}  // namespace warpwhy::ptx
