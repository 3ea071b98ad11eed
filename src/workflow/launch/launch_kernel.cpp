#include "workflow/launch/launch_kernel.h"

#include <algorithm>
#include <map>

#include "gpu/catalog.h"
#include "rules/allowances.h"
#include "rules/rules.h"
#include "source/saved_text.h"
#include "support/error.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "support/text.h"
#include "support/wording.h"
#include "workflow/installation.h"
#include "workflow/launch/lone_kernel.h"
#include "workflow/workspace.h"

namespace warpwhy::workflow {
namespace {

namespace fs = std::filesystem;

/// By the file, so that none is named twice: the argument's index.
using Saves = std::map<fs::path, size_t>;

void append_launch_shape(std::vector<std::string>& words, const char* option, std::string text) {
  const std::string typed = text;
  std::replace(text.begin(), text.end(), 'x', ',');
  std::vector<std::string_view> sizes = split(text, ',');
  const auto is_size = [](std::string_view size) { return parse_number<uint32_t>(trim(size)).value_or(0) > 0; };
  if (sizes.size() > 3 || !std::all_of(sizes.begin(), sizes.end(), is_size)) {
    fail("{} needs up to three whole numbers above 0, as in 256 or 16x16, not '{}'", option, typed);
  }
  sizes.resize(3, "1");
  words.insert(words.end(), sizes.begin(), sizes.end());
}

std::vector<KernelArgument> read_arguments(const KernelRequest& options, const LoneKernel& kernel) {
  const std::vector<std::string>& words = options.request.arguments;
  if (words.size() != kernel.parameters.size()) {
    fail("{} takes {}, and was given {}", kernel.declaration, count_of(kernel.parameters.size(), "argument"),
         words.size());
  }
  std::vector<KernelArgument> arguments;
  for (size_t index = 0; index < words.size(); ++index) {
    try {
      arguments.push_back(read_argument(words[index], kernel.parameters[index], (options.seed << 16) + index));
    } catch (const Error& error) {
      fail("argument {} of {}, '{}': {}", index + 1, kernel.declaration, words[index], error.what());
    } catch (const std::bad_alloc&) {
      fail("argument {}, '{}', needs more memory than this computer has", index + 1, words[index]);
    }
  }
  return arguments;
}

/// Also makes sure that no output replaces an input or another output.
Saves read_saves(const KernelRequest& options, const std::vector<KernelArgument>& arguments,
                 const std::vector<NamedOutput>& outputs, const std::string& baseline_file) {
  std::vector<std::string> taken{options.request.files.front(), options.request.gpu, baseline_file};
  for (const KernelArgument& argument : arguments) taken.push_back(argument.file);
  check_outputs(outputs, taken);
  for (const NamedOutput& output : outputs) taken.push_back(output.file);
  Saves saves;
  for (const std::string& save : options.saves) {
    const size_t equals = save.find('=');
    const size_t position = parse_number<size_t>(save.substr(0, equals)).value_or(0);
    if (position == 0 || equals == std::string::npos || equals + 1 == save.size()) {
      fail("--save needs an argument's position, from 1, and a file, as in --save 2=out.npy, not '{}'", save);
    }
    if (position > arguments.size() || !arguments[position - 1].is_buffer)
      fail("--save {}: argument {} is no buffer", save, position);
    const fs::path file = save.substr(equals + 1);
    if (file.extension() == ".npy" && arguments[position - 1].contents.type->numpy.empty()) {
      fail("--save {}: NumPy has no {}. Save it to a raw file.", save, arguments[position - 1].contents.type->name);
    }
    const auto is_file = [&](const std::string& other) { return !other.empty() && is_same_file(file, other); };
    if (std::any_of(taken.begin(), taken.end(), is_file)) {
      fail("--save {} would overwrite an input or another output. Name another file.", save);
    }
    check_output("--save", file, {});
    taken.push_back(file);
    saves[file] = position - 1;
  }
  return saves;
}

/// Puts the arguments where the launcher finds them, and returns its words for them.
std::vector<std::string> hand_over(std::vector<KernelArgument>& arguments, const Saves& saves, const fs::path& folder) {
  std::vector<std::string> kinds;
  for (KernelArgument& argument : arguments) {
    write_file(folder / std::to_string(kinds.size()), std::exchange(argument.contents.bytes, {}));
    kinds.emplace_back(argument.is_buffer ? "buffer" : "value");
  }
  for (const auto& save : saves) kinds[save.second] = "saved";
  return kinds;
}

/// The launcher's calls are not the user's: a buffer is known by its position, and nothing is said of the host.
void speak_of_the_kernel_alone(record::Profile& profile, const fs::path& folder) {
  const std::string text = fs::exists(folder / "addresses") ? read_file(folder / "addresses") : "";
  const std::vector<std::string_view> addresses = split_lines(text);
  const auto rename = [&](record::AllocationInfo& allocation) {
    const auto found = std::find(addresses.begin(), addresses.end(), std::to_string(allocation.address));
    if (found == addresses.end() || allocation.address == 0) return;
    allocation = {allocation.address, allocation.bytes, fmt::format("argument {}", found - addresses.begin() + 1)};
  };
  for (record::Execution& execution : profile.executions) {
    for (record::Race& race : execution.races) rename(race.allocation);
    for (record::Fault& fault : execution.faults) {
      if (fault.allocation) rename(*fault.allocation);
    }
  }
  if (profile.launches.empty()) return;
  profile.findings = rules::find_all(profile);
  profile.allowed_findings.clear();
  const std::vector<record::Remark> remarks = profile.remarks;  // Those on comments are there already.
  rules::apply_allowances(profile, source::read_source_file);
  profile.remarks = remarks;
  std::erase_if(profile.findings, [](const record::Finding& finding) { return finding.launches.empty(); });
}

/// An estimate stops the launcher before it can read anything, which is then its good end.
void settle_ending(record::Profile& profile, bool is_estimate) {
  if (is_estimate && profile.ending == record::Ending::kStopped) profile.ending = record::Ending::kExited;
  // A card lets a small overrun pass, but the results of such a launch are not to be trusted.
  const auto has_failed = [](const record::Execution& one) { return !one.faults.empty() || !one.aborts.empty(); };
  if (profile.ending == record::Ending::kExited && std::ranges::any_of(profile.executions, has_failed))
    profile.exit_code = 1;
}

void save_buffers(const Saves& saves, const std::vector<KernelArgument>& arguments, const fs::path& folder) {
  for (const auto& [file, index] : saves) {
    NumberArray array = arguments[index].contents;
    array.bytes = read_file(folder / std::to_string(index));
    write_file(file, file.extension() == ".npy" ? to_npy(array) : array.bytes);
  }
}

}  // namespace

void launch_kernel(const KernelRequest& options, const std::vector<NamedOutput>& outputs,
                   const std::string& baseline_file, const Listener& listener,
                   const std::function<void(record::Profile&)>& report) {
  std::vector<std::string> shape;
  append_launch_shape(shape, "--grid", options.grid);
  append_launch_shape(shape, "--block", options.block);
  RunRequest request = options.request;
  if (request.simulation.estimates) {
    if (!options.saves.empty()) fail("--save cannot go with --estimate, which computes only a part of the results");
    request.simulation.stop_after = 1;
  }
  catch_interrupts();
  const gpu::Gpu gpu = gpu::find_gpu(request.gpu, gpu_folder());
  const LoneKernel kernel = compile_lone_kernel({find_toolkit(), request.files, request.compile, gpu.capability()},
                                                options.kernel, {.status = listener.status});
  std::vector<KernelArgument> arguments = read_arguments(options, kernel);
  const Saves saves = read_saves(options, arguments, outputs, baseline_file);

  const TempFolder folder = make_workspace();
  write_file(folder.path() / "code", kernel.fatbin);
  request.files = {kernel_launcher()};
  request.compile = {};
  std::vector<std::string>& words = request.arguments = {folder.path(), kernel.mangled_name};
  words.insert(words.end(), shape.begin(), shape.end());
  words.insert(words.end(), {std::to_string(options.shared_bytes), options.cooperative ? "cooperative" : "plain"});
  for (const std::string& kind : hand_over(arguments, saves, folder.path())) words.push_back(kind);

  record::Profile profile = profile_program(request, listener);
  if (profile.launches.empty() && !profile.api_errors.empty()) {
    fail("{} cannot be launched: {}", kernel.declaration, profile.api_errors.front().reason);
  }
  settle_ending(profile, request.simulation.estimates);
  profile.command = {options.request.files.front(), options.kernel};
  profile.command.insert(profile.command.end(), options.request.arguments.begin(), options.request.arguments.end());
  speak_of_the_kernel_alone(profile, folder.path());
  listener.status("");
  report(profile);
  if (profile.ending == record::Ending::kExited && profile.exit_code == 0) {
    save_buffers(saves, arguments, folder.path());
  } else if (!saves.empty()) {
    listener.notice("warpwhy: no buffer was saved, because the launch did not run to a good end");
  }
}

}  // namespace warpwhy::workflow
