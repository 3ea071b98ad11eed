// The declarations that stand both in a module and in a function.
#pragma once

#include <optional>
#include <vector>

#include "ptx/lexer.h"
#include "ptx/syntax.h"

namespace warpwhy::ptx {

/// The state space that the directive at the cursor names, if it names one.
std::optional<StateSpace> peek_state_space(const Lexer& lexer);

/// From the state space up to the name and its dimensions: `.param .align 8 .b8 name[32]`.
Variable parse_parameter(Lexer& lexer);

/// From the state space through the `;`, with initial values.
std::vector<Variable> parse_variables(Lexer& lexer);

/// The `FILE LINE COLUMN` of a `.loc`.
Location parse_position(Lexer& lexer);

}  // namespace warpwhy::ptx
