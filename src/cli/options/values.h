// Options by the kind of value that they take. The checks throw Error, naming the option.
#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "cli/options/subcommand.h"
#include "support/error.h"
#include "support/text.h"

namespace warpwhy::cli {

/// An option whose value `read` checks and stores. It may be repeated; the last one wins unless `read` collects.
Option& add_value(Subcommand& command, const std::string& names, const std::string& value_name, const std::string& help,
                  const ReadValue& read);
void add_flag(Subcommand& command, const std::string& name, const std::string& help, bool& target);

/// A file to write, where "-" is standard output.
void add_file_option(Subcommand& command, const char* name, const std::string& help, std::filesystem::path& file);

/// Takes a card's name or a file.
void add_gpu_option(Subcommand& command, const std::string& name, const std::string& help, const ReadValue& read);

/// One of `words`. `choose` gets its index.
void add_word_choice(Subcommand& command, const std::string& name, const std::string& help, const Words& words,
                     const std::function<void(size_t)>& choose);

template <class Value>
void add_choice(Subcommand& command, const std::string& name, const std::string& help, Value& target,
                const std::vector<std::pair<std::string, Value>>& choices) {
  Words words(choices.size());
  std::transform(choices.begin(), choices.end(), words.begin(), [](const auto& choice) { return choice.first; });
  add_word_choice(command, name, help, words, [choices, &target](size_t index) { target = choices[index].second; });
}

template <class Number>
Number positive_number(const char* option, const std::string& text) {
  const std::optional<Number> value = parse_number<Number>(text);
  if (!value || *value <= 0 || !std::isfinite(static_cast<double>(*value))) {
    fail("{} needs a {}number above 0, not '{}'", option, std::is_integral_v<Number> ? "whole " : "", text);
  }
  return *value;
}

int whole_number(const char* option, const std::string& text);
std::string not_empty(const char* option, const std::string& text);

/// Adds each value to `values`.
ReadValue collect(const char* option, Words& values);
/// Splits each value as a shell would, and adds its words to `words`.
ReadValue collect_words(Words& words);

/// For a command that takes nothing after `--`.
void refuse_program_arguments(const Subcommand& command, const Words& program_arguments);

}  // namespace warpwhy::cli
