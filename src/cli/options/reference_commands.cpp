// The commands that describe the others.
#include <unistd.h>

#include <memory>

#include "cli/options/definitions.h"
#include "cli/options/values.h"
#include "cli/reference/completion.h"
#include "cli/reference/manual.h"
#include "support/files.h"

namespace warpwhy::cli {

Subcommand define_completion(const std::vector<Subcommand>& all) {
  const auto script = std::make_shared<decltype(&bash_completion)>();
  Subcommand command{"completion", "Print the script that completes warpwhy's words in a shell"};
  add_choice(command, "SHELL", "bash, zsh or fish", *script,
             {{"bash", bash_completion}, {"zsh", zsh_completion}, {"fish", fish_completion}});
  command.option("SHELL").value_name.clear();
  command.option("SHELL").required = true;
  command.footer =
      "In bash and zsh, put `source <(warpwhy completion SHELL)` into the shell's start-up file.\n"
      "In fish it is `warpwhy completion fish | source`.";
  command.carry_out = [script, &all](const Subcommand& parsed, const Words& program_arguments) {
    refuse_program_arguments(parsed, program_arguments);
    write_all(STDOUT_FILENO, (*script)(all), "standard output");
    return 0;
  };
  return command;
}

Subcommand define_manual(const std::vector<Subcommand>& all) {
  Subcommand command{"manual", "Print the manual page, as in `warpwhy manual | man -l -`"};
  command.carry_out = [&all](const Subcommand& parsed, const Words& program_arguments) {
    refuse_program_arguments(parsed, program_arguments);
    write_all(STDOUT_FILENO, manual_page(all), "standard output");
    return 0;
  };
  return command;
}

}  // namespace warpwhy::cli
