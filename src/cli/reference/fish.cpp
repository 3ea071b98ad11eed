// Each option becomes one call of fish's `complete`.
#include <fmt/core.h>

#include "cli/reference/completion.h"
#include "support/backslashes.h"

namespace warpwhy::cli {
namespace {

constexpr std::string_view kFishStart = R"sh(# Written by `warpwhy completion fish`.

# Whether the cursor is among the words of this command, and not among those of the program that it runs.
function __warpwhy_in --argument-names name
    set -l words (commandline -opc)
    test "$words[2]" = $name; and not contains -- -- $words
end

complete -c warpwhy -e
complete -c warpwhy -f
complete -c warpwhy -n 'contains -- -- (commandline -opc)' -F
complete -c warpwhy -n __fish_use_subcommand -l help -d 'Show the commands'
complete -c warpwhy -n __fish_use_subcommand -l version -d 'Show the version'
)sh";

std::string fish_quoted(std::string_view text) { return '\'' + backslashed(text, "\\'") + '\''; }

std::string fish_flags(const Option& option) {
  std::string flags;
  if (!option.is_positional()) {
    for (const std::string& spelling : option.spellings()) {
      flags += spelling.starts_with("--") ? " -l " + spelling.substr(2) : " -s " + spelling.substr(1);
    }
    flags += fmt::format(" -d {}{}", fish_quoted(option.help), option.is_flag() ? "" : " -r");
  }
  const Offer offer = offer_for(option);
  const std::string folders = offer.paths == Offer::Paths::kFolders ? " (__fish_complete_directories)" : "";
  if (!offer.words.empty() || !folders.empty()) flags += " -a " + fish_quoted(offer.words + folders);
  return flags + (offer.paths == Offer::Paths::kFiles ? " -F" : " -f");
}

}  // namespace

std::string fish_completion(const std::vector<Subcommand>& commands) {
  std::string script(kFishStart);
  for (const Subcommand& command : commands) {
    script += fmt::format("\ncomplete -c warpwhy -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          fish_quoted(command.help));
    for (const Option& option : options_with_help(command)) {
      script += fmt::format("complete -c warpwhy -n '__warpwhy_in {}'{}\n", command.name, fish_flags(option));
    }
  }
  return script;
}

}  // namespace warpwhy::cli
