// The output of a command that runs no program: text on standard output, and JSON where --json says.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "report/terminal.h"

namespace warpwhy::cli {

class Answer {
 public:
  /// `json_file` may be empty. Throws Error if it cannot be written, or is one of `inputs`.
  Answer(std::filesystem::path json_file, const std::vector<std::string>& inputs);

  const report::TerminalOptions& terminal() const { return terminal_; }

  /// For when a file goes to standard output, which the text would spoil.
  void silence() { is_silent_ = true; }

  void print(const std::string& text) const;
  void save(const std::string& json) const;

 private:
  std::filesystem::path json_file_;
  report::TerminalOptions terminal_;
  bool is_silent_;
};

}  // namespace warpwhy::cli
