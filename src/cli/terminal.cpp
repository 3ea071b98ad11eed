#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "report/page.h"
#include "support/environment.h"

namespace warpwhy::cli {

std::optional<TerminalSize> terminal_size(int descriptor) {
  if (::isatty(descriptor) == 0 || environment_variable("TERM") == "dumb") return std::nullopt;
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0) return TerminalSize{24, 80};
  return TerminalSize{size.ws_row, size.ws_col};
}

bool wants_colour(int descriptor) { return terminal_size(descriptor) && !environment_variable("NO_COLOR"); }

void print_notice(std::string_view text) {
  std::string line = report::printable_lines(text);
  if (!line.ends_with('\n')) line += '\n';
  std::fputs(line.c_str(), stderr);
}

void print_error(std::string_view message) {
  std::fputs(wants_colour(STDERR_FILENO) ? "warpwhy: \033[1;31merror:\033[0m " : "warpwhy: error: ", stderr);
  print_notice(message);
}

}  // namespace warpwhy::cli
