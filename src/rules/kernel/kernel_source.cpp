#include "rules/kernel/kernel_source.h"

#include <algorithm>

namespace warpwhy::rules {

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
