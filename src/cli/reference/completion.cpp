#include "cli/reference/completion.h"

#include "support/text.h"

namespace warpwhy::cli {
namespace {

/// Some words are names of files that a user may have added, and must not become a script's code.
bool needs_quoting(const std::string& word) {
  return word.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.") !=
         std::string::npos;
}

}  // namespace

Offer offer_for(const Option& option) {
  Words words = option.suggestions ? option.suggestions() : Words{};
  std::erase_if(words, needs_quoting);
  Offer offer{join(words, " ")};
  const auto names = [&](const char* kind) { return option.label().find(kind) != std::string::npos; };
  if (names("FILE") || names("PROGRAM") || names("ARGUMENTS")) offer.paths = Offer::Paths::kFiles;
  if (names("DIR")) offer.paths = Offer::Paths::kFolders;
  return offer;
}

std::vector<Option> options_with_help(const Subcommand& command) {
  std::vector<Option> options = command.options;
  options.push_back({.names = "-h,--help", .help = "Show the options", .target = static_cast<bool*>(nullptr)});
  return options;
}

}  // namespace warpwhy::cli
