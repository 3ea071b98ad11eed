#pragma once

#include "ptx/lexer.h"
#include "ptx/syntax.h"

namespace warpwhy::ptx {

/// How deep parentheses, braces and scopes may nest.
inline constexpr int kMaxNesting = 200;

/// A number, or an integer expression such as `4 * (1 << 3)`.
Literal parse_constant(Lexer& lexer);
/// A plain integer from 0 to `most`.
uint64_t parse_count(Lexer& lexer, uint64_t most);

}  // namespace warpwhy::ptx
