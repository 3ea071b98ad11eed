#include "cli/output.h"

#include <unistd.h>

#include <algorithm>

#include "cli/compile/compiler.h"
#include "cli/terminal.h"
#include "profile/saved_run.h"
#include "report/csv.h"
#include "report/gpgpusim.h"
#include "report/terminal.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace warpwhy::cli {
namespace {

namespace fs = std::filesystem;

std::string render_run(const profile::Profile& profile, Format format, const report::TerminalOptions& options) {
  if (format == Format::kJson) return profile::to_json(profile);
  if (format == Format::kCsv) return report::csv_report(profile);
  if (format == Format::kGpgpuSim) return report::gpgpusim_report(profile);
  return report::terminal_report(profile, options);
}

void write_report(const Render& render, const OutputOptions& options, int usual_stream) {
  std::error_code ignored;
  report::TerminalOptions terminal{.directory = fs::current_path(ignored)};
  if (!options.report_file.empty()) {
    write_file(options.report_file, render(options.format, terminal));
    return;
  }
  terminal.colour = wants_colour(usual_stream);
  if (const std::optional<TerminalSize> size = terminal_size(usual_stream)) terminal.width = size->columns;
  write_all(usual_stream, render(options.format, terminal), "the report");
}

}  // namespace

fs::path output_path(const std::string& text) { return text == "-" ? "/dev/stdout" : text; }

bool is_same_file(const fs::path& first, const fs::path& second) {
  std::error_code ignored;
  if (first == second && first == "/dev/stdout") return false;
  if (fs::exists(first, ignored)) return fs::is_regular_file(first, ignored) && fs::equivalent(first, second, ignored);
  return fs::absolute(first).lexically_normal() == fs::absolute(second).lexically_normal();
}

void check_output(const char* option, const fs::path& file, const std::vector<std::string>& inputs) {
  if (file.empty()) return;
  const bool is_input = std::any_of(inputs.begin(), inputs.end(), [&](const std::string& input) {
    return ::access(input.c_str(), F_OK) == 0 && is_same_file(file, input);
  });
  if (is_input || is_source_file(file)) {
    fail("{} {} would overwrite {}. Name another file for the report.", option, file.string(),
         is_input ? "the input" : "a source file");
  }
  check_writable(file);
}

void check_outputs(const OutputOptions& options, const std::vector<std::string>& inputs) {
  check_output("-o", options.report_file, inputs);
  check_output("--json", options.json_file, inputs);
  if (!options.report_file.empty() && !options.json_file.empty() &&
      is_same_file(options.report_file, options.json_file)) {
    fail("-o and --json both name {}. Give each its own file.", options.json_file.string());
  }
}

void write_outputs(const profile::Profile& profile, const OutputOptions& options, int usual_stream) {
  write_outputs([&profile](Format format, const auto& terminal) { return render_run(profile, format, terminal); },
                options, usual_stream);
}

void write_outputs(const Render& render, const OutputOptions& options, int usual_stream) {
  std::vector<std::string> failures;
  const auto attempt = [&failures](const auto& write) {
    try {
      write();
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    }
  };
  if (!options.json_file.empty()) attempt([&] { write_file(options.json_file, render(Format::kJson, {})); });
  attempt([&] { write_report(render, options, usual_stream); });
  if (!failures.empty()) throw Error(join(failures, "\n"));
}

bool meets_fail_on(const std::vector<profile::Finding>& findings, const OutputOptions& options) {
  // Severities are listed gravest first.
  return options.fail_on && std::any_of(findings.begin(), findings.end(), [&](const profile::Finding& finding) {
           return finding.severity <= *options.fail_on;
         });
}

}  // namespace warpwhy::cli
