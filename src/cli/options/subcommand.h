// What a command takes, as plain data. The parser, the shells' completions and the manual page all read it.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace warpwhy::cli {

using Words = std::vector<std::string>;

/// Checks and stores one value. Throws Error.
using ReadValue = std::function<void(const std::string&)>;

struct Option {
  std::string names;       ///< "-o,--output"; or "FILE" for a word that is known by its position.
  std::string value_name;  ///< Empty for a flag or a position.
  std::string help;
  /// A function gets each value of an option that may be repeated. A string takes one value, and a bool is a flag.
  std::variant<ReadValue, bool*, std::string*, Words*> target;
  bool required = false;
  std::function<Words()> suggestions;  ///< The values that a shell should offer, if they are known.
  Words given;                         ///< The values as typed, once the command line is parsed.

  bool is_positional() const { return !names.starts_with('-'); }
  bool is_flag() const { return std::holds_alternative<bool*>(target); }
  /// What the value is called. With FILE, PROGRAM, ARGUMENTS or DIR in it, shells complete paths.
  const std::string& label() const { return is_positional() ? names : value_name; }
  bool takes_many_words() const { return std::holds_alternative<Words*>(target); }
  /// Each of `names`, the long one last.
  Words spellings() const;
};

struct Subcommand {
  std::string name, help, footer;
  std::vector<Option> options;
  /// Gets the command as it was parsed and the words after `--`, and returns the exit status. It owns the targets.
  std::function<int(const Subcommand&, const Words& program_arguments)> carry_out;

  /// The reference holds until the next change of `options`.
  Option& add(Option option) { return options.emplace_back(std::move(option)); }
  void remove(const std::string& spelling);

  /// Null if there is none.
  const Option* find(const std::string& spelling) const;
  /// It must be there.
  Option& option(const std::string& spelling);
};

inline constexpr const char* kProductSummary =
    "Tells you why your CUDA program is slow, by source line, without a GPU.";

}  // namespace warpwhy::cli
