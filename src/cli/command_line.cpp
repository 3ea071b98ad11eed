// The options of every command. CLI11 is slow to compile, so no other file includes it.
#include "cli/command_line.h"

#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cmath>
#include <iterator>

#include "cli/commands/bench.h"
#include "cli/commands/compare.h"
#include "cli/commands/device.h"
#include "cli/commands/explain.h"
#include "cli/commands/launch.h"
#include "cli/commands/report.h"
#include "cli/commands/run.h"
#include "cli/commands/sweep.h"
#include "cli/sweep/point_job.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace warpwhy::cli {
namespace {

constexpr int kMostJobs = 1024;

/// An option whose value `read` checks and stores. It may be repeated; the last one wins unless `read` collects.
CLI::Option* add_value(CLI::App& command, const std::string& names, const std::string& value_name,
                       const std::string& help, const std::function<void(const std::string&)>& read) {
  const auto read_each = [read](const CLI::results_t& values) {
    std::for_each(values.begin(), values.end(), read);
    return true;
  };
  return command.add_option(names, read_each, help)->type_name(value_name)->take_all();
}

template <class Value>
void add_choice(CLI::App& command, const std::string& name, const std::string& help, Value& target,
                const std::vector<std::pair<std::string, Value>>& choices) {
  std::vector<std::string> words(choices.size());
  std::transform(choices.begin(), choices.end(), words.begin(), [](const auto& choice) { return choice.first; });
  add_value(command, name, join(words, "|"), help, [name, words, choices, &target](const std::string& text) {
    const auto found = std::find(words.begin(), words.end(), text);
    if (found == words.end()) fail("{} must be one of {}, not '{}'", name, join(words, ", "), text);
    target = choices[found - words.begin()].second;
  });
}

template <class Number>
Number positive_number(const char* option, const std::string& text) {
  const std::optional<Number> value = parse_number<Number>(text);
  if (!value || *value <= 0 || !std::isfinite(static_cast<double>(*value))) {
    fail("{} needs a {}number above 0, not '{}'", option, std::is_integral_v<Number> ? "whole " : "", text);
  }
  return *value;
}

int whole_number(const char* option, const std::string& text) {
  const int number = parse_number<int>(text).value_or(-1);
  if (number < 0) fail("{} needs a whole number, not '{}'", option, text);
  return number;
}

std::string not_empty(const char* option, const std::string& text) {
  if (text.empty()) fail("{} needs a value that is not empty", option);
  return text;
}

std::function<void(const std::string&)> collect(const char* option, std::vector<std::string>& values) {
  return [option, &values](const std::string& text) { values.push_back(not_empty(option, text)); };
}

void add_output_options(CLI::App& command, OutputOptions& options) {
  add_value(command, "-o,--output", "FILE", "Write the report here (- for standard output)",
            [&options](const std::string& text) { options.report_file = output_path(not_empty("-o", text)); });
  add_choice(
      command, "--format", "The report's format (default: text)", options.format,
      {{"text", Format::kText}, {"json", Format::kJson}, {"csv", Format::kCsv}, {"gpgpusim", Format::kGpgpuSim}});
  add_value(command, "--json", "FILE", "Also save the run, for scripts and for `warpwhy report`",
            [&options](const std::string& text) { options.json_file = output_path(not_empty("--json", text)); });
  add_choice(command, "--fail-on", "Exit with status 123 if a finding is this grave or graver", options.fail_on,
             {{"error", profile::Severity::kError}, {"warning", profile::Severity::kWarning}});
}

void add_compile_options(CLI::App& command, CompileOptions& options) {
  add_value(command, "--nvcc-flags", "FLAGS", "More flags for nvcc, as in --nvcc-flags='-O3 -std=c++20'",
            [&options](const std::string& text) {
              for (const std::string& word : split_words(text)) options.nvcc_flags.push_back(word);
            });
  add_value(command, "-D", "NAME[=VALUE]", "Define a macro",
            [&options](const std::string& text) { options.definitions.push_back(not_empty("-D", text)); });
  add_value(command, "-I", "DIR", "Also look for headers here",
            [&options](const std::string& text) { options.include_folders.push_back(not_empty("-I", text)); });
  command.add_flag("--legacy", options.legacy, "Bring back what CUDA has removed, so that old programs compile");
}

void add_simulation_options(CLI::App& command, SimulationOptions& options) {
  add_choice(command, "--check", "Also look for data races, on one host thread", options.check_races,
             {{"races", true}});
  add_value(command, "--kernel", "REGEX", "Report only the kernels whose names match; the others still run",
            [&options](const std::string& text) { options.kernel_filter = text; });
  add_value(command, "-j,--jobs", "N", "Threads that simulate (default: all cores)",
            [&options](const std::string& text) {
              options.jobs = positive_number<int>("--jobs", text);
              if (options.jobs > kMostJobs) fail("--jobs can be at most {}, not {}", kMostJobs, text);
            });
  add_value(
      command, "--timeout", "SECONDS", "End the program after this long, and report what had finished",
      [&options](const std::string& text) { options.timeout_seconds = positive_number<double>("--timeout", text); });
  add_value(command, "--cache-control", "none|all", "With all, each launch starts with an empty L2 (default none)",
            [&options](const std::string& text) {
              if (text != "none" && text != "all") fail("--cache-control takes none or all, not '{}'", text);
              options.flushes_caches = text == "all";
            });
  add_value(
      command, "--stop-after", "LAUNCHES", "End the program after this many launches, and report them",
      [&options](const std::string& text) { options.stop_after = positive_number<uint64_t>("--stop-after", text); });
}

void add_execution_options(CLI::App& command, RunRequest& request) {
  add_choice(command, "--on", "Where kernels run (default: auto, which is a real GPU if there is one)", request.backend,
             {{"auto", Backend::kAuto}, {"sim", Backend::kSimulator}, {"gpu", Backend::kGpu}});
  add_value(command, "--gpu", "NAME|FILE", "The GPU to simulate (default: h100)", [&request](const std::string& text) {
    request.gpu = not_empty("--gpu", text);
    request.names_gpu = true;
  });
  add_value(command, "--replays", "N", "On a real GPU, the most launches of each kernel to explain (default: 16)",
            [&request](const std::string& text) {
              request.simulation.replays = text == "0" ? 0 : positive_number<int>("--replays", text);
            });
  add_value(command, "--repeats", "N", "On a real GPU, run N more times, and give each launch its median time",
            [&request](const std::string& text) {
              request.simulation.repeats = text == "0" ? 0 : positive_number<int>("--repeats", text);
            });
  add_compile_options(command, request.compile);
  add_simulation_options(command, request.simulation);
}

void add_file_option(CLI::App& command, const char* name, const std::string& help, std::filesystem::path& file) {
  add_value(command, name, "FILE", help,
            [name, &file](const std::string& text) { file = output_path(not_empty(name, text)); });
}

CLI::App& add_gpu_command(CLI::App& app, const std::string& name, const std::string& help, GpuChoice& choice) {
  CLI::App& command = *app.add_subcommand(name, help);
  add_value(command, "--gpu", "NAME|FILE",
            "A known card, a GPU file or deviceQuery's output (default: this computer's, or h100)",
            [&choice](const std::string& text) { choice.gpu = not_empty("--gpu", text); });
  add_file_option(command, "--json", "Also save the answer, for scripts (- for standard output)", choice.json_file);
  return command;
}

/// The commands about a GPU itself.
class GpuCommands {
 public:
  explicit GpuCommands(CLI::App& app)
      : device_(add_gpu_command(app, "device", "Show a GPU's limits and theoretical peaks", device_options_.choice)),
        occupancy_(add_gpu_command(app, "occupancy", "Calculate how many blocks and warps an SM holds",
                                   occupancy_options_.choice)),
        bench_(*app.add_subcommand("bench", "Measure this computer's GPU")) {
    device_.add_flag("--list", device_options_.list, "List the cards that --gpu knows by name");
    add_value(occupancy_, "--block", "N", "Threads in a block, or its shape, as in 32x8",
              [this](const std::string& text) { occupancy_options_.threads = parse_block_threads(text); })
        ->required();
    add_value(occupancy_, "--registers", "N", "Registers of a thread, as `nvcc -Xptxas -v` prints them (default: 32)",
              [this](const std::string& text) { occupancy_options_.registers = whole_number("--registers", text); });
    add_value(occupancy_, "--shared", "BYTES", "Shared memory of a block, static plus dynamic (default: 0)",
              [this](const std::string& text) { occupancy_options_.shared_bytes = parse_shared_bytes(text); });
    bench_.add_option("GROUP", bench_options_.groups, "Any of " + bench_group_names() + " (default: all)")
        ->type_name("");
    add_value(bench_, "--device", "N", "Which GPU, as `warpwhy device` numbers them (default: 0)",
              [this](const std::string& text) { bench_options_.device = whole_number("--device", text); });
    add_file_option(bench_, "--save", "Write a GPU file for --gpu", bench_options_.save_file);
    add_file_option(bench_, "--json", "Also save every figure, for scripts (- for standard output)",
                    bench_options_.json_file);
  }

  bool parsed() const { return device_.parsed() || occupancy_.parsed() || bench_.parsed(); }

  int run(const std::vector<std::string>& program_arguments) const {
    if (!program_arguments.empty()) fail("this command runs no program, so it takes nothing after --");
    if (device_.parsed()) return device_command(device_options_);
    return occupancy_.parsed() ? occupancy_command(occupancy_options_) : bench_command(bench_options_);
  }

 private:
  DeviceOptions device_options_;
  OccupancyOptions occupancy_options_;
  BenchOptions bench_options_;
  CLI::App &device_, &occupancy_, &bench_;
};

void add_request_options(CLI::App& command, RunRequest& request) {
  command.add_option("PROGRAM", request.files, "Source files, or one executable; its arguments follow --")
      ->type_name("")
      ->required();
  add_execution_options(command, request);
}

CLI::App& add_launch_command(CLI::App& app, LaunchOptions& options) {
  CLI::App& command = *app.add_subcommand("launch", "Run one kernel that has no main, and report as `run` does");
  command.add_option("FILE", options.request.files.emplace_back(), "A .cu or .ptx file")->type_name("")->required();
  command.add_option("KERNEL", options.kernel, "Its name; a template's with its arguments")->type_name("")->required();
  command.add_option("ARGUMENTS", options.request.arguments, "One for each of the kernel's parameters")->type_name("");
  command.add_option("--grid", options.grid, "Blocks: 64, or 8x8")->type_name("SHAPE")->required();
  command.add_option("--block", options.block, "Threads in a block: 256, or 16x16")->type_name("SHAPE")->required();
  add_value(command, "--shared", "BYTES", "Dynamic shared memory for each block",
            [&options](const std::string& text) { options.shared_bytes = whole_number("--shared", text); });
  command.add_flag("--cooperative", options.cooperative, "Launch it so that it can synchronise the grid");
  add_value(command, "--seed", "N", "Decides the random buffers (default: 1)",
            [&options](const std::string& text) { options.seed = whole_number("--seed", text); });
  add_value(command, "--save", "N=FILE",
            "Afterwards write the buffer that is argument N, from 1, to a .npy or raw file",
            [&options](const std::string& text) { options.saves.push_back(text); });
  add_execution_options(command, options.request);
  add_output_options(command, options.output);
  command.footer(
      "An argument is a number, or a buffer: zero:COUNT, random:COUNT[:LOW:HIGH], FILE.npy or raw:FILE.\n"
      "Where the kernel does not tell a type, name it: f32:0.5, zero:i32:64x64, raw:f16:FILE.\n"
      "For example: warpwhy launch saxpy.cu saxpy --grid 4 --block 256 1024 2.5 x.npy zero:1024 --save 4=y.npy");
  return command;
}

CLI::App& add_explain_command(CLI::App& app, ExplainOptions& options) {
  CLI::App& command = *app.add_subcommand("explain", "Show a rule's page, or list the rules");
  command.add_option("RULE", options.rule, "As a finding names it: bank-conflict")->type_name("");
  add_file_option(command, "--json", "Also save the page, or all of them (- for standard output)", options.json_file);
  return command;
}

/// What lets `run` repeat one point of a sweep.
void add_point_options(CLI::App& command, RunRequest& request) {
  add_value(command, "--block", "SHAPE", "Run the same threads in blocks of this size, as in 128 or 32x8",
            [&request](const std::string& text) { request.simulation.block = block_shape(text); });
  add_value(command, "--override", "NAME=VALUE", "Define a macro even where the source has its own #define",
            collect("--override", request.compile.overrides));
}

/// For the commands that run a program several times, and report on no single run.
void add_study_options(CLI::App& command, std::string& input, OutputOptions& output,
                       const std::vector<std::pair<std::string, Format>>& formats) {
  add_value(command, "--input", "FILE", "The program's standard input, for every run (- for ours)",
            [&input](const std::string& text) { input = not_empty("--input", text); });
  add_output_options(command, output);
  command.remove_option(command.get_option("--format"));
  add_choice(command, "--format", "The report's format (default: text)", output.format, formats);
  command.get_option("--json")->description("Also save the figures and verdicts, for scripts");
}

void add_side_options(CLI::App& command, const std::string& letter, CompareOptions::Own& own) {
  const auto add = [&](const std::string& name, const char* value_name, const std::string& help,
                       const std::function<void(const std::string&)>& read) {
    add_value(command, fmt::format("--{}-{}", name, letter), value_name,
              fmt::format("{} for side {} alone", help, letter), [&own, read](const std::string& text) {
                own.text += (own.text.empty() ? "" : " ") + text;
                read(text);
              });
  };
  const auto words_into = [](std::vector<std::string>& list) {
    return [&list](const std::string& text) {
      for (const std::string& word : split_words(text)) list.push_back(word);
    };
  };
  add("flags", "FLAGS", "Flags for nvcc", words_into(own.nvcc_flags));
  add("define", "NAME=VALUE", "A macro, which wins over a #define,", collect("--define", own.overrides));
  add("args", "ARGUMENTS", "More of the program's arguments", words_into(own.arguments));
  add("gpu", "NAME|FILE", "The GPU", [&own](const std::string& text) { own.gpu = text; });
}

CLI::App& add_compare_command(CLI::App& app, CompareOptions& options) {
  CLI::App& command = *app.add_subcommand("compare", "Two runs, programs or kernels: which is faster, and why");
  add_request_options(command, options.request);
  command.get_option("PROGRAM")->description("Two saved runs or programs, each FILE[:KERNEL]; or FILE KERNEL KERNEL");
  command.remove_option(command.get_option("--kernel"));
  add_value(command, "--kernel", "NAME", "Compare only this kernel; given twice, one for each side",
            collect("--kernel", options.kernels));
  command.get_option("--cache-control")
      ->description("With all, each launch starts with an empty L2 (default for kernels)");
  command.callback([&] { options.chose_cache_control = command.count("--cache-control") > 0; });
  add_side_options(command, "a", options.own[0]);
  add_side_options(command, "b", options.own[1]);
  add_study_options(command, options.input, options.output, {{"text", Format::kText}, {"json", Format::kJson}});
  command.remove_option(command.get_option("--fail-on"));
  return command;
}

/// The options as they were given, for another command line.
std::vector<std::string> repeat_options(const std::vector<CLI::Option*>& options) {
  std::vector<std::string> words;
  for (const CLI::Option* option : options) {
    for (const std::string& value : option->results()) {
      const std::string name = option->get_name();
      words.push_back(name.starts_with("--") ? name + '=' : name);
      words.back() += value;
    }
  }
  return words;
}

CLI::App& add_sweep_command(CLI::App& app, SweepOptions& options) {
  CLI::App& command = *app.add_subcommand("sweep", "Run a program over block sizes, macros, arguments or GPUs");
  SweepPlan& plan = options.plan;
  add_request_options(command, plan.request);
  command.remove_option(command.get_option("--gpu"));
  command.remove_option(command.get_option("--check"));
  // Whatever else `run` takes is passed on to each point as it stands.
  command.callback([&plan, passed_on = command.get_options([](const CLI::Option* option) {
    return option->nonpositional() && !option->check_name("-D") && !option->check_name("--jobs");
  })] { plan.common_words = repeat_options(passed_on); });
  command.get_option("-D")->type_name("NAME=A,B,...")->description("Values of a macro, which win over a #define");
  command.get_option("--jobs")->description("Cores to use (default: all); with --launcher, points at once");
  add_value(command, "--block", "SHAPE,...", "Block sizes to run the same threads in",
            collect("--block", options.axes.blocks));
  add_value(command, "--args", "WORDS,...", "Arguments to add to the program's",
            collect("--args", options.axes.arguments));
  add_value(command, "--arg", "NAME=A,B,...", "Values for {NAME} in the program's arguments",
            collect("--arg", options.axes.placeholders));
  add_value(command, "--gpu", "NAME|FILE,...", "GPUs to simulate (default: h100)", collect("--gpu", options.axes.gpus));
  add_choice(command, "--check", "Whether to look for data races (default: races)", plan.check_races,
             {{"races", true}, {"none", false}});
  add_value(command, "--launcher", "COMMAND", "Start each point with this, as in 'srun -n1'",
            [&plan](const std::string& text) { plan.launcher = split_words(not_empty("--launcher", text)); });
  add_value(command, "--keep", "DIR", "Keep each point's saved run here, and use those that are here",
            [&plan](const std::string& text) { plan.keep = not_empty("--keep", text); });
  command.add_flag("--fresh", plan.fresh, "Run again the points that were kept");
  add_study_options(command, plan.input, options.output,
                    {{"text", Format::kText}, {"json", Format::kJson}, {"csv", Format::kCsv}});
  command.footer("An interrupted sweep resumes when the same command is given again.");
  return command;
}

/// Removes `--` and what follows it, and returns the latter.
std::vector<std::string> take_program_arguments(std::vector<std::string>& words) {
  const auto separator = std::find(words.begin(), words.end(), "--");
  if (separator == words.end()) return {};
  std::vector<std::string> arguments(std::next(separator), words.end());
  words.erase(separator, words.end());
  return arguments;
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

int run_command_line(std::vector<std::string> words) {
  std::optional<PointJob> point;
  if (words.size() == 2 && words[0] == kPointCommand) {
    point = accept_point(words[1]);
    words = point->words;
  }
  const std::vector<std::string> program_arguments = take_program_arguments(words);
  CLI::App app("Tells you why your CUDA program is slow, by source line, without a GPU.", "warpwhy");
  app.set_version_flag("--version", "warpwhy " WARPWHY_VERSION);
  app.require_subcommand(1);

  RunOptions run_options;
  CLI::App& run = *app.add_subcommand("run", "Run a CUDA program, and report what each line costs");
  add_request_options(run, run_options.request);
  add_point_options(run, run_options.request);
  add_output_options(run, run_options.output);
  run.footer(
      "The report goes to standard error. The exit status is the program's, or 123 if --fail-on was met,\n"
      "124 after a timeout, 125 if warpwhy could not do its job, and 128 + N after signal N.");

  LaunchOptions launch_options;
  const CLI::App& launch = add_launch_command(app, launch_options);
  ExplainOptions explain_options;
  const CLI::App& explain = add_explain_command(app, explain_options);

  ReportOptions report_options;
  CLI::App& report = *app.add_subcommand("report", "Show a saved run again");
  report.add_option("FILE", report_options.file, "A run saved with --json")->type_name("")->required();
  add_output_options(report, report_options.output);

  GpuCommands gpu_commands(app);
  CompareOptions compare_options;
  const CLI::App& compare = add_compare_command(app, compare_options);
  SweepOptions sweep_options;
  const CLI::App& sweep = add_sweep_command(app, sweep_options);

  try {
    std::vector<std::string> reversed = for_parser(words);
    app.parse(reversed);
  } catch (const CLI::CallForVersion& version) {
    write_all(STDOUT_FILENO, fmt::format("{}\n", version.what()), "standard output");
    return 0;
  } catch (const CLI::Success&) {
    write_all(STDOUT_FILENO, app.help(), "standard output");
    return 0;
  } catch (const CLI::ParseError& error) {
    reject_usage(app, error);
  }

  if (gpu_commands.parsed()) return gpu_commands.run(program_arguments);
  if (run.parsed()) {
    run_options.request.arguments = program_arguments;
    return point ? carry_out_point(*point, run_options.request) : run_command(run_options);
  }
  if (compare.parsed()) {
    compare_options.request.arguments = program_arguments;
    return compare_command(compare_options);
  }
  if (sweep.parsed()) {
    sweep_options.plan.request.arguments = program_arguments;
    return sweep_command(sweep_options);
  }
  if (launch.parsed()) {
    std::vector<std::string>& arguments = launch_options.request.arguments;
    arguments.insert(arguments.end(), program_arguments.begin(), program_arguments.end());
    return launch_command(launch_options);
  }
  if (!program_arguments.empty()) {
    fail("`warpwhy {}` runs no program, so it takes nothing after --", app.get_subcommands().front()->get_name());
  }
  if (explain.parsed()) return explain_command(explain_options);
  return report_command(report_options);
}

}  // namespace warpwhy::cli
