// Bash has no way to declare options, so its script is a table of offers and a function that walks the line.
#include <fmt/core.h>

#include "cli/reference/completion.h"
#include "support/text.h"

namespace warpwhy::cli {
namespace {

constexpr std::string_view kBashFunction = R"sh(
_warpwhy() {
  local current=$2 command=${COMP_WORDS[1]} words= paths= pending= position=1 index word
  # Bash makes a word of each = and :, so `--format=j` is three words. What follows one continues the word before it.
  for ((index = 2; index < COMP_CWORD; index++)); do
    word=${COMP_WORDS[index]}
    if [[ $word == -- ]]; then
      pending=--
      break
    elif [[ $word == [=:] ]]; then
      pending=${pending:-rest}
    elif [[ $pending ]]; then
      pending=
    elif [[ $word == -* ]]; then
      _warpwhy_offer "$command $word" && pending=$word
    else
      ((position += 1))
    fi
  done

  words= paths=
  if ((COMP_CWORD == 1)); then
    _warpwhy_offer commands
  elif [[ $pending == -- ]]; then
    paths=-f
  elif [[ $pending ]]; then
    _warpwhy_offer "$command $pending"
  elif [[ $current == -* ]]; then
    _warpwhy_offer "$command options"
  else
    _warpwhy_offer "$command $position"
  fi

  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  if [[ $paths ]]; then
    compopt -o filenames
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$paths" -- "$current")
  fi
}

complete -F _warpwhy warpwhy
)sh";

std::string bash_case(const Words& patterns, const Offer& offer) {
  const char* paths = offer.paths == Offer::Paths::kFiles ? "-f" : offer.paths == Offer::Paths::kFolders ? "-d" : "";
  return fmt::format("    {}) words='{}' paths={} ;;\n", join(patterns, " | "), offer.words, paths);
}

std::string bash_cases(const Subcommand& command) {
  const auto pattern = [&](const std::string& key) { return fmt::format("'{} {}'", command.name, key); };
  std::string cases;
  Words all_spellings;
  int position = 0;
  for (const Option& option : options_with_help(command)) {
    Words patterns;
    if (option.is_positional()) {
      patterns.push_back(option.takes_many_words() ? pattern("") + "[0-9]*" : pattern(std::to_string(++position)));
    } else {
      for (const std::string& spelling : option.spellings()) {
        all_spellings.push_back(spelling);
        patterns.push_back(pattern(spelling));
      }
    }
    if (!option.is_flag()) cases += bash_case(patterns, offer_for(option));
  }
  return cases + bash_case({pattern("options")}, {join(all_spellings, " ")});
}

}  // namespace

std::string bash_completion(const std::vector<Subcommand>& commands) {
  std::string names, cases;
  for (const Subcommand& command : commands) {
    names += command.name + " ";
    cases += bash_cases(command);
  }
  return fmt::format(
      "# Written by `warpwhy completion bash`.\n\n"
      "# Sets words and paths for a command's option or position, and fails if that takes no value.\n"
      "_warpwhy_offer() {{\n  case $1 in\n{}{}    *) return 1 ;;\n  esac\n}}\n{}",
      bash_case({"commands"}, {names + "--help --version"}), cases, kBashFunction);
}

}  // namespace warpwhy::cli
