// CLI11 is slow to compile, so no other file includes it.
#include "cli/options/parser.h"

#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "support/error.h"
#include "support/files.h"

namespace warpwhy::cli {
namespace {

CLI::Option* declare_target(CLI::App& parser, const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.target)) return parser.add_flag(option.names, **flag, option.help);
  if (std::string* const* one = std::get_if<std::string*>(&option.target)) {
    return parser.add_option(option.names, **one, option.help);
  }
  if (Words* const* many = std::get_if<Words*>(&option.target)) {
    return parser.add_option(option.names, **many, option.help);
  }
  const auto read_each = [&option](const CLI::results_t& values) {
    std::for_each(values.begin(), values.end(), std::get<ReadValue>(option.target));
    return true;
  };
  return parser.add_option(option.names, read_each, option.help)->take_all();
}

void declare_command(CLI::App& app, const Subcommand& command) {
  CLI::App& parser = *app.add_subcommand(command.name, command.help)->footer(command.footer);
  for (const Option& option : command.options) {
    declare_target(parser, option)->type_name(option.value_name)->required(option.required);
  }
}

/// CLI11 wants the words reversed, and would take the word after an empty `--option=` for its value.
std::vector<std::string> for_parser(const std::vector<std::string>& words) {
  std::vector<std::string> prepared;
  for (const std::string& word : words) {
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      prepared.insert(prepared.end(), {word.substr(0, word.size() - 1), ""});
    } else {
      prepared.push_back(word);
    }
  }
  return {prepared.rbegin(), prepared.rend()};
}

[[noreturn]] void reject_usage(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const std::vector<std::string> unknown = app.remaining(true);
  if (chosen.empty()) {
    fail("{}\nTry `warpwhy run PROGRAM.cu`, or see `warpwhy --help`.",
         unknown.empty() ? "no command was given" : fmt::format("there is no command '{}'", unknown.front()));
  }
  const std::string& name = chosen.front()->get_name();
  if (unknown.empty()) fail("{}\nSee `warpwhy {} --help`.", error.what(), name);
  const bool runs_a_program = chosen.front()->get_option_no_throw("--nvcc-flags") != nullptr;
  fail("`warpwhy {0}` does not take '{1}'\n{2}See `warpwhy {0} --help`.", name, unknown.front(),
       runs_a_program ? "The program's own arguments go after --, and nvcc's in --nvcc-flags. " : "");
}

}  // namespace

const Subcommand* parse_command_line(std::vector<Subcommand>& commands, const Words& words) {
  CLI::App app(kProductSummary, "warpwhy");
  app.set_version_flag("--version", "warpwhy " WARPWHY_VERSION);
  app.require_subcommand(1);
  for (const Subcommand& command : commands) declare_command(app, command);

  try {
    std::vector<std::string> reversed = for_parser(words);
    app.parse(reversed);
  } catch (const CLI::CallForVersion& version) {
    write_all(STDOUT_FILENO, fmt::format("{}\n", version.what()), "standard output");
    return nullptr;
  } catch (const CLI::Success&) {
    write_all(STDOUT_FILENO, app.help(), "standard output");
    return nullptr;
  } catch (const CLI::ParseError& error) {
    reject_usage(app, error);
  }

  const CLI::App& parser = *app.get_subcommands().front();
  Subcommand& chosen = *std::find_if(commands.begin(), commands.end(),
                                     [&](const Subcommand& command) { return command.name == parser.get_name(); });
  for (Option& option : chosen.options) option.given = parser.get_option(option.spellings().back())->results();
  return &chosen;
}

}  // namespace warpwhy::cli
