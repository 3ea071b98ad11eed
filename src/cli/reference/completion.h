// The scripts that teach shells to complete warpwhy's commands, options and values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/options/subcommand.h"

namespace warpwhy::cli {

std::string bash_completion(const std::vector<Subcommand>& commands);
std::string zsh_completion(const std::vector<Subcommand>& commands);
std::string fish_completion(const std::vector<Subcommand>& commands);

/// What a shell offers as an option's value.
struct Offer {
  enum class Paths : uint8_t { kNone, kFiles, kFolders };

  std::string words;  ///< With spaces between them. None needs quoting.
  Paths paths = Paths::kNone;
};

Offer offer_for(const Option& option);

/// The command's options, and --help, which the parser adds to each.
std::vector<Option> options_with_help(const Subcommand& command);

}  // namespace warpwhy::cli
