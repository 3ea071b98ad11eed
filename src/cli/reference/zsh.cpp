// Each option becomes a specification for zsh's _arguments.
#include <fmt/core.h>

#include "cli/reference/completion.h"
#include "support/backslashes.h"

namespace warpwhy::cli {
namespace {

constexpr std::string_view kZshScript = R"sh(#compdef warpwhy
# Written by `warpwhy completion zsh`.

_warpwhy() {{
  if ((CURRENT == 2)); then
    local -a commands=({})
    if [[ $PREFIX == -* ]]; then
      compadd -- --help --version
    else
      _describe command commands
    fi
    return
  fi
  if ((${{words[(i)--]}} < CURRENT)); then
    _files
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}

# As a file in $fpath it is the function itself. Otherwise it was sourced.
if [[ $funcstack[1] == _warpwhy ]]; then
  _warpwhy "$@"
else
  compdef _warpwhy warpwhy
fi
)sh";

std::string zsh_quoted(std::string_view text) { return '"' + backslashed(text, "\\\"$`") + '"'; }

std::string zsh_action(const Offer& offer) {
  std::string paths = offer.paths == Offer::Paths::kFolders ? "_files -/" : "_files";
  if (offer.paths == Offer::Paths::kNone) return offer.words.empty() ? " " : "(" + offer.words + ")";
  if (offer.words.empty()) return paths;
  return fmt::format("{{_alternative 'names:name:({})' 'files:file:{}'}}", offer.words, paths);
}

Words zsh_specifications(const Option& option) {
  const std::string value =
      fmt::format(":{}:{}", backslashed(option.label(), ":"), backslashed(zsh_action(offer_for(option)), ":"));
  if (option.is_positional()) return {(option.takes_many_words() ? "*" : "") + value};
  const std::string help = "[" + backslashed(option.help, "[]:\\") + "]";
  Words specifications;
  for (const std::string& spelling : option.spellings()) {
    const char* joint = spelling.starts_with("--") ? "=" : "+";  // The value may be in the same word.
    specifications.push_back(option.is_flag() ? spelling + help
                                              : fmt::format("*{}{}{}{}", spelling, joint, help, value));
  }
  return specifications;
}

}  // namespace

std::string zsh_completion(const std::vector<Subcommand>& commands) {
  std::string descriptions, cases;
  for (const Subcommand& command : commands) {
    descriptions += "\n      " + zsh_quoted(command.name + ":" + command.help);
    cases += fmt::format("    {})\n      _arguments", command.name);
    for (const Option& option : options_with_help(command)) {
      for (const std::string& specification : zsh_specifications(option)) {
        cases += " \\\n        " + zsh_quoted(specification);
      }
    }
    cases += "\n      ;;\n";
  }
  return fmt::format(kZshScript, descriptions, cases);
}

}  // namespace warpwhy::cli
