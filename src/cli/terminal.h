// What kind of stream a descriptor is, and warpwhy's own messages on standard error.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpwhy::cli {

struct TerminalSize {
  int rows = 0, columns = 0;
};

/// Empty for a file, a pipe, and a terminal that understands no escape sequences.
std::optional<TerminalSize> terminal_size(int descriptor);

/// True on a terminal, unless NO_COLOR is set.
bool wants_colour(int descriptor);

/// These write to standard error, and ignore a failure to: there is nowhere left to report it. Control characters are
/// shown, so that a name cannot command the terminal.
void print_notice(std::string_view text);
void print_error(std::string_view message);

}  // namespace warpwhy::cli
