// C++ source as tokens: enough to find a function's end, its loops and its literals. Macros are not expanded.
#pragma once

#include <string_view>
#include <vector>

namespace warpwhy {

struct CodeToken {
  std::string_view text;      ///< Part of the text that was read; never empty.
  int line = 0;               ///< From 1.
  bool in_directive = false;  ///< It is on a preprocessor line.

  bool is_number() const;
  bool is_name() const;
};

/// Comments are left out, and a quoted string or character is one token.
std::vector<CodeToken> code_tokens(std::string_view text);

/// The position of the bracket that closes the one at `open`, or the number of tokens if none does.
size_t closing_bracket(const std::vector<CodeToken>& tokens, size_t open);

/// Likewise for the body of the function whose heading holds the token at `first`.
size_t function_end(const std::vector<CodeToken>& tokens, size_t first);

}  // namespace warpwhy
