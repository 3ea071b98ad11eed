#include "cli/options/subcommand.h"

#include <algorithm>

namespace warpwhy::cli {
namespace {

/// The number of options if none is spelled so.
size_t option_index(const std::vector<Option>& options, const std::string& spelling) {
  const auto found = std::find_if(options.begin(), options.end(), [&](const Option& option) {
    const Words spellings = option.spellings();
    return std::find(spellings.begin(), spellings.end(), spelling) != spellings.end();
  });
  return found - options.begin();
}

}  // namespace

Words Option::spellings() const {
  const size_t comma = names.find(',');
  if (comma == std::string::npos) return {names};
  return {names.substr(0, comma), names.substr(comma + 1)};
}

void Subcommand::remove(const std::string& spelling) {
  options.erase(options.begin() + (&option(spelling) - options.data()));
}

const Option* Subcommand::find(const std::string& spelling) const {
  const size_t index = option_index(options, spelling);
  return index < options.size() ? &options[index] : nullptr;
}

Option& Subcommand::option(const std::string& spelling) { return options.at(option_index(options, spelling)); }

}  // namespace warpwhy::cli
