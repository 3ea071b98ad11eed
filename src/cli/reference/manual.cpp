#include "cli/reference/manual.h"

#include <fmt/core.h>

#include "support/text.h"

namespace warpwhy::cli {
namespace {

constexpr std::string_view kManualDescription = R"(.SH DESCRIPTION
.B warpwhy
runs an unmodified CUDA program on its own PTX simulator or on a real GPU,
and answers by source line: the cause, the fix, and what the fix will gain.
It compiles source files with NVIDIA's nvcc.
.PP
Each command also takes
.BR \-\-help ,
and
.B warpwhy \-\-version
prints the version.
)";

constexpr std::string_view kManualEnding = R"(.SH ENVIRONMENT
.TP
.B WARPWHY_NVCC
The nvcc to use, instead of searching.
.TP
.B WARPWHY_CUPTI
The libcupti.so.13 to use on a real GPU, instead of searching.
.TP
.B WARPWHY_CACHE
The folder for compiled programs; $XDG_CACHE_HOME/warpwhy or \(ti/.cache/warpwhy by default.
It can be deleted at any time.
.TP
.BR NO_COLOR ", " TMPDIR
As usual.
.SH EXAMPLES
.TP
.B warpwhy run prog.cu \-\- 1024
Compile the program, run it with the argument 1024, and report.
.TP
.B warpwhy compare before.cu after.cu
Say which is faster, and why.
.TP
.B warpwhy sweep prog.cu \-\-block 64,128,256
Find the best of these block sizes.
.SH SEE ALSO
The whole manual is in share/doc/warpwhy, beside the bin folder that holds warpwhy.
)";

/// Text that roff shows as it stands, with `code` in bold.
std::string as_roff(std::string_view text) {
  std::string roff = text.starts_with('.') ? "\\&" : "";
  bool in_code = false;
  for (const char c : text) {
    switch (c) {
      case '\\': roff += "\\e"; break;
      case '-': roff += "\\-"; break;
      case '\'': roff += "\\(aq"; break;
      case '`':
        in_code = !in_code;
        roff += in_code ? "\\fB" : "\\fR";
        break;
      default: roff += c;
    }
  }
  return roff;
}

/// "-o, --output FILE" or "PROGRAM...".
std::string option_heading(const Option& option) {
  if (option.is_positional())
    return fmt::format("\\fI{}\\fR{}", as_roff(option.names), option.takes_many_words() ? "..." : "");
  const std::string value = option.is_flag() ? "" : fmt::format(" \\fI{}\\fR", as_roff(option.value_name));
  return fmt::format("\\fB{}\\fR{}", as_roff(join(option.spellings(), ", ")), value);
}

std::string synopsis(const Subcommand& command) {
  std::string text = fmt::format("\\fBwarpwhy {}\\fR", command.name);
  bool has_optional = false;
  for (const Option& option : command.options) {
    if (option.required) {
      text += " " + option_heading(option);
    } else if (option.is_positional()) {
      text += " [" + option_heading(option) + "]";
    } else {
      has_optional = true;
    }
  }
  if (has_optional) text += " [\\fIOPTIONS\\fR]";
  const bool passes_arguments = command.find("PROGRAM") != nullptr;
  return text + (passes_arguments ? " [\\fB\\-\\-\\fR \\fIARGUMENTS\\fR...]\n" : "\n");
}

std::string command_section(const Subcommand& command) {
  std::string text = fmt::format(".SS warpwhy {}\n{}.\n", command.name, as_roff(command.help));
  for (const Option& option : command.options) {
    text += fmt::format(".TP\n{}\n{}.\n", option_heading(option), as_roff(option.help));
  }
  if (!command.footer.empty()) text += ".PP\n";
  for (const std::string_view line : split_lines(command.footer)) text += as_roff(line) + "\n";
  return text;
}

}  // namespace

std::string manual_page(const std::vector<Subcommand>& commands) {
  Words synopses, sections;
  for (const Subcommand& command : commands) {
    synopses.push_back(synopsis(command));
    sections.push_back(command_section(command));
  }
  // Options must not be hyphenated or spread out, since people copy them.
  return fmt::format(
      ".TH WARPWHY 1 \"\" \"warpwhy {}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\nwarpwhy \\- {}\n.SH SYNOPSIS\n{}{}"
      ".SH COMMANDS\n{}{}",
      WARPWHY_VERSION, as_roff(kProductSummary), join(synopses, ".br\n"), kManualDescription, join(sections, ""),
      kManualEnding);
}

}  // namespace warpwhy::cli
