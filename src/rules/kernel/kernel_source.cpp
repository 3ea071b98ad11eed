#include "rules/kernel/kernel_source.h"

#include <algorithm>

namespace warpwhy::rules {

std::string kernel_text(const profile::Profile& profile, const profile::Kernel& kernel) {
  auto held = std::partition_point(profile.source_text.begin(), profile.source_text.end(), [&](const auto& line) {
    return std::tie(line.file, line.line) < std::tie(kernel.source.file, kernel.source.line);
  });
  std::string text;
  for (int line = kernel.source.line;
       held != profile.source_text.end() && held->line == line && held->file == kernel.source.file; ++held, ++line) {
    text += held->text + '\n';
  }
  const std::vector<CodeToken> tokens = code_tokens(text);
  const size_t end = function_end(tokens, 0);
  if (end == tokens.size()) return {};
  text.resize(tokens[end].text.data() + 1 - text.data());
  return text;
}

bool kernel_mentions(const Case& where, std::string_view name) {
  const std::string text = kernel_text(where.profile, where.kernel);
  const std::vector<CodeToken> tokens = code_tokens(text);
  return std::any_of(tokens.begin(), tokens.end(), [&](const CodeToken& token) { return token.text == name; });
}

bool kernel_declares_array(const Case& where, std::string_view name) {
  const std::string text = kernel_text(where.profile, where.kernel);
  const std::vector<CodeToken> tokens = code_tokens(text);
  // A name's first mention declares it.
  const auto first = std::find_if(tokens.begin(), tokens.end(), [&](const auto& token) { return token.text == name; });
  return first != tokens.begin() && tokens.end() - first > 1 && first[1].text == "[" &&
         (first[-1].is_name() || first[-1].text == ",") && first[-1].text != "return" && first[-1].text != "else";
}

std::string_view operand_at(const std::vector<CodeToken>& tokens, size_t first) {
  size_t last = tokens[first].text == "(" ? closing_bracket(tokens, first) : first;
  while (last + 2 < tokens.size()) {
    const std::string_view next = tokens[last + 1].text;
    if (next == "." || next == "->") {
      last += 2;
    } else if (next == "[" || next == "(") {
      last = closing_bracket(tokens, last + 1);
    } else {
      break;
    }
  }
  return {tokens[first].text.begin(), tokens[std::min(last, tokens.size() - 1)].text.end()};
}

}  // namespace warpwhy::rules
