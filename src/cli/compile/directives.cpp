#include "cli/compile/directives.h"

#include <algorithm>
#include <cctype>

#include "support/text.h"
#include "support/unicode.h"

namespace warpwhy::cli {
namespace {

/// Of the line that holds `at`, with those that continue it.
size_t logical_line_end(std::string_view text, size_t at) {
  size_t end = text.find('\n', at);
  while (end != std::string_view::npos && end > 0 && text[end - 1] == '\\') end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

/// A quote that is not closed, such as that of 1'000, ends with its line.
size_t literal_end(std::string_view text, size_t opening) {
  size_t at = opening + 1;
  while (at < text.size() && text[at] != text[opening] && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

std::string without_comments(std::string text) {
  for (size_t at = 0; at < text.size();) {
    size_t end = at + 1;
    const bool to_line_end = text.compare(at, 2, "//") == 0;
    if (to_line_end || text.compare(at, 2, "/*") == 0) {
      end = to_line_end ? logical_line_end(text, at) : std::min(text.find("*/", at + 2), text.size() - 2) + 2;
      std::fill(text.begin() + at, text.begin() + end, ' ');
    } else if (text[at] == '"' ||
               (text[at] == '\'' && (at == 0 || std::isxdigit(static_cast<unsigned char>(text[at - 1])) == 0))) {
      end = literal_end(text, at);
    }
    at = end;
  }
  return text;
}

}  // namespace

std::string_view leading_identifier(std::string_view text) {
  const auto ends = [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; };
  return text.substr(0, std::find_if(text.begin(), text.end(), ends) - text.begin());
}

DirectiveEditor::DirectiveEditor(std::string_view bytes)
    : text_(with_plain_line_ends(decode_text_file(bytes))), code_(without_comments(text_)) {
  for (size_t at = 0; at < code_.size();) {
    const size_t end = logical_line_end(code_, at);
    std::string_view line = trim(std::string_view(code_).substr(at, end - at));
    at = end + 1;
    if (!line.starts_with('#')) continue;
    line = trim(line.substr(1));
    const std::string_view keyword = leading_identifier(line), rest = trim(line.substr(keyword.size()));
    if (rest.empty()) continue;
    const auto begin = static_cast<size_t>(rest.data() - code_.data());
    std::string joined(rest);
    for (size_t split = 0; (split = joined.find("\\\n", split)) != std::string::npos;) joined.erase(split, 2);
    directives_.push_back({std::string(keyword), std::string(trim(joined)), begin, begin + rest.size()});
  }
  replacements_.resize(directives_.size());
}

std::string DirectiveEditor::edited() const {
  std::string result;
  size_t copied = 0;
  for (size_t position = 0; position < directives_.size(); ++position) {
    if (replacements_[position].empty()) continue;
    const Directive& directive = directives_[position];
    result.append(text_, copied, directive.begin - copied).append(replacements_[position]).append(" ");
    for (size_t at = directive.begin; at < directive.end; ++at) result += text_[at] == '\n' ? "\\\n" : "";
    copied = directive.end;
  }
  return result.append(text_, copied);
}

}  // namespace warpwhy::cli
