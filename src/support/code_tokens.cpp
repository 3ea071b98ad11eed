#include "support/code_tokens.h"

#include <algorithm>
#include <cctype>

namespace warpwhy {
namespace {

bool is_code_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool continues_name(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  return std::isalnum(code) != 0 || letter == '_' || code >= 0x80;
}

bool starts_number(std::string_view text) {
  return is_code_digit(text[0]) || (text.size() > 1 && text[0] == '.' && is_code_digit(text[1]));
}

size_t number_length(std::string_view text) {
  size_t length = 1;
  for (; length < text.size(); ++length) {
    const char letter = text[length];
    const bool is_exponent_sign =
        (letter == '+' || letter == '-') && (text[length - 1] == 'e' || text[length - 1] == 'E');
    if (!continues_name(letter) && letter != '.' && letter != '\'' && !is_exponent_sign) break;
  }
  return length;
}

/// A quote that is not closed ends with its line.
size_t quoted_length(std::string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != text[0] && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return at < text.size() && text[at] == text[0] ? at + 1 : std::min(at, text.size());
}

size_t token_length(std::string_view text) {
  if (starts_number(text)) return number_length(text);
  if (continues_name(text[0])) return std::find_if_not(text.begin(), text.end(), continues_name) - text.begin();
  if (text[0] == '"' || text[0] == '\'') return quoted_length(text);
  for (const std::string_view pair :
       {"->", "++", "--", "<<", "::", "<=", ">=", "==", "!=", "+=", "-=", "*=", "/=", "^="}) {
    if (text.starts_with(pair)) return 2;
  }
  return 1;
}

/// Of the comment, blank or continued line break at the start of `text`; zero if a token or a new line starts there.
size_t skipped_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (text.starts_with("\\\n")) return 2;
  if (text.starts_with("\\\r\n")) return 3;
  return text[0] != '\n' && std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : 0;
}

}  // namespace

bool CodeToken::is_number() const { return starts_number(text); }

bool CodeToken::is_name() const { return continues_name(text[0]) && !is_number(); }

std::vector<CodeToken> code_tokens(std::string_view text) {
  std::vector<CodeToken> tokens;
  int line = 1;
  bool in_directive = false;
  while (!text.empty()) {
    size_t length = skipped_length(text);
    if (length == 0) {
      length = token_length(text);
      in_directive = text[0] != '\n' && (in_directive || text[0] == '#');
      if (text[0] != '\n') tokens.push_back({text.substr(0, length), line, in_directive});
    }
    const std::string_view passed = text.substr(0, length);
    line += static_cast<int>(std::count(passed.begin(), passed.end(), '\n'));
    text.remove_prefix(length);
  }
  return tokens;
}

size_t closing_bracket(const std::vector<CodeToken>& tokens, size_t open) {
  int depth = 0;
  for (size_t at = open; at < tokens.size(); ++at) {
    if (tokens[at].in_directive) continue;
    const char letter = tokens[at].text[0];
    if (letter == '(' || letter == '[' || letter == '{') ++depth;
    if ((letter == ')' || letter == ']' || letter == '}') && --depth <= 0) return at;
  }
  return tokens.size();
}

size_t function_end(const std::vector<CodeToken>& tokens, size_t first) {
  for (size_t at = first; at < tokens.size() && tokens[at].text != ";"; ++at) {
    if (tokens[at].text == "(") {
      at = closing_bracket(tokens, at);
    } else if (tokens[at].text == "{") {
      return closing_bracket(tokens, at);
    }
  }
  return tokens.size();
}

}  // namespace warpwhy
