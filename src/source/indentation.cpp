#include "source/indentation.h"

#include <algorithm>

#include "support/text.h"

namespace warpwhy::source {
namespace {

std::string_view code_of(std::string_view line) { return trim(line.substr(0, find_comment(line))); }
size_t indentation_of(std::string_view line) { return line.find_first_not_of(" \t"); }

}  // namespace

size_t find_comment(std::string_view line) { return std::min({line.find('#'), line.find("//"), line.find("/*")}); }

LineRange indented_statement(std::span<const std::string_view> lines, int line) {
  LineRange range;
  bool is_decorator = false;
  for (; line <= std::ssize(lines); ++line) {
    const std::string_view code = code_of(lines[line - 1]);
    if (code.empty()) continue;
    const bool is_bracket = std::string_view(")]{}").find(code.front()) != std::string_view::npos;
    if (range.first == 0) range.first = line;
    const size_t own = indentation_of(lines[line - 1]), first = indentation_of(lines[range.first - 1]);
    if (own < first) break;
    if (own == first && !is_bracket) {
      if (line != range.first && !is_decorator) break;
      is_decorator = code.starts_with('@');
    }
    range.last = line;
  }
  return range;
}

}  // namespace warpwhy::source
