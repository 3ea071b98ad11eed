#include "cli/options/output_options.h"

#include "cli/options/values.h"

namespace warpwhy::cli {

void add_output_options(Subcommand& command, OutputOptions& options) {
  add_value(command, "-o,--output", "FILE", "Write the report here (- for standard output)",
            [&options](const std::string& text) { options.report_file = output_path(not_empty("-o", text)); });
  add_choice(
      command, "--format", "The report's format (default: text)", options.format,
      {{"text", Format::kText}, {"json", Format::kJson}, {"csv", Format::kCsv}, {"gpgpusim", Format::kGpgpuSim}});
  add_value(command, "--json", "FILE", "Also save the run, for scripts and for `warpwhy report`",
            [&options](const std::string& text) { options.json_file = output_path(not_empty("--json", text)); });
  add_file_option(command, "--html", "Also write the report as one page with charts, for a browser", options.html_file);
  add_file_option(command, "--trace", "Also write the timeline of calls, copies and kernels, for Perfetto",
                  options.trace_file);
  add_choice(command, "--fail-on", "Exit with status 123 if a finding is this grave or graver", options.fail_on,
             {{"error", profile::Severity::kError}, {"warning", profile::Severity::kWarning}});
}

void add_study_output_options(Subcommand& command, OutputOptions& options,
                              const std::vector<std::pair<std::string, Format>>& formats) {
  add_output_options(command, options);
  command.remove("--trace");
  command.remove("--format");
  add_choice(command, "--format", "The report's format (default: text)", options.format, formats);
  command.option("--json").help = "Also save the figures and verdicts, for scripts";
}

}  // namespace warpwhy::cli
