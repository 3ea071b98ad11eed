#include "ptx/lexer.h"

#include <algorithm>

#include "support/error.h"

namespace warpwhy::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_name_part(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\0'; }

}  // namespace

Lexer::Lexer(std::string_view text, int first_line) : text_(text), line_(first_line) { read_token(); }

Token Lexer::next() {
  const Token token = token_;
  read_token();
  return token;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  read_token();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) reject_expecting(fmt::format("'{}'", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) reject_expecting(what);
  return next().text;
}

std::string_view Lexer::skip_braces() {
  if (!at("{")) reject_expecting("'{'");
  const size_t start = at_ - 1;
  for (int64_t depth = 1; depth > 0;) {
    if (at_ >= text_.size()) reject("this '{' is never closed");
    const char c = text_[at_];
    if (c == '/' && skip_comment()) continue;
    if (c == '"') {
      skip_string();
      continue;
    }
    depth += static_cast<int>(c == '{') - static_cast<int>(c == '}');
    line_ += static_cast<int>(c == '\n');
    ++at_;
  }
  const std::string_view block = text_.substr(start, at_ - start);
  read_token();
  return block;
}

void Lexer::skip_statement() {
  while (!accept(";")) {
    if (next().kind == Token::Kind::kEnd) reject_expecting("';'");
  }
}

void Lexer::reject(const std::string& problem) const { fail("line {} of the PTX: {}", token_.line, problem); }

void Lexer::reject_expecting(std::string_view what) const {
  if (at(Token::Kind::kEnd)) reject(fmt::format("expected {}, but the text ends", what));
  reject(fmt::format("expected {}, but found '{}'", what, token_.text.substr(0, 60)));
}

bool Lexer::skip_comment() {
  const std::string_view rest = text_.substr(at_);
  if (rest.starts_with("//")) {
    at_ += std::min(rest.find('\n'), rest.size());
    return true;
  }
  if (!rest.starts_with("/*")) return false;
  const size_t end = rest.find("*/", 2);
  if (end == std::string_view::npos) reject("a comment is never closed");
  line_ += static_cast<int>(std::count(rest.begin(), rest.begin() + end, '\n'));
  at_ += end + 2;
  return true;
}

void Lexer::skip_string() {
  for (++at_; at_ < text_.size() && text_[at_] != '"'; ++at_) {
    if (text_[at_] == '\\') ++at_;
  }
  if (at_ >= text_.size()) reject("a string is never closed");
  ++at_;
}

void Lexer::skip_number() {
  const size_t start = at_;
  while (at_ < text_.size() && (is_name_part(text_[at_]) || text_[at_] == '.')) ++at_;
  const std::string_view number = text_.substr(start, at_ - start);
  const bool awaits_exponent =
      number.find_first_not_of("0123456789.") == number.size() - 1 && (number.back() == 'e' || number.back() == 'E');
  if (awaits_exponent && at_ < text_.size() && (text_[at_] == '-' || text_[at_] == '+')) {
    for (++at_; at_ < text_.size() && is_digit(text_[at_]);) ++at_;
  }
}

void Lexer::read_token() {
  do {
    for (; at_ < text_.size() && is_space(text_[at_]); ++at_) line_ += static_cast<int>(text_[at_] == '\n');
  } while (skip_comment());

  token_ = {Token::Kind::kEnd, {}, line_};
  if (at_ == text_.size()) return;
  const size_t start = at_;
  const char first = text_[at_];
  const bool leads_name = at_ + 1 < text_.size() && is_name_part(text_[at_ + 1]);
  if (first == '"') {
    skip_string();
    token_ = {Token::Kind::kString, text_.substr(start + 1, at_ - start - 2), line_};
    return;
  }
  if (is_digit(first)) {
    token_.kind = Token::Kind::kNumber;
    skip_number();
  } else if (is_name_part(first) || ((first == '%' || first == '.') && leads_name)) {
    token_.kind = first == '.' ? Token::Kind::kDirective : Token::Kind::kName;
    for (++at_; at_ < text_.size(); ++at_) {
      if (first == '.' && text_.substr(at_).starts_with("::")) {
        ++at_;
      } else if (!is_name_part(text_[at_])) {
        break;
      }
    }
  } else {
    token_.kind = Token::Kind::kPunctuation;
    at_ += text_.substr(at_).starts_with("<<") || text_.substr(at_).starts_with(">>") ? 2 : 1;
  }
  token_.text = text_.substr(start, at_ - start);
}

}  // namespace warpwhy::ptx
