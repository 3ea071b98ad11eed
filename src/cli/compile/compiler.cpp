#include "cli/compile/compiler.h"

#include <algorithm>
#include <array>
#include <optional>

#include "cli/compile/cache.h"
#include "cli/compile/hints.h"
#include "cli/compile/nvcc_command.h"
#include "cli/compile/old_flags.h"
#include "cli/compile/overrides.h"
#include "cli/installation.h"
#include "cli/workspace.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace warpwhy::cli {
namespace {

namespace fs = std::filesystem;

/// Those through which the environment changes what nvcc and the host compiler make.
constexpr std::array kCompilerVariables = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",   "CPATH",
                                           "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH",    "LIBRARY_PATH", "LD_RUN_PATH"};

/// All that decides the result and is known without compiling.
CacheKey cache_key(const CompileJob& job) {
  CacheKey key;
  key.words = {job.toolkit.nvcc, job.toolkit.version, fs::current_path(), find_on_path("gcc").value_or("")};
  for (const char* name : kCompilerVariables) key.words.push_back(environment_variable(name).value_or(""));
  for (const std::string& flag : nvcc_flags(job)) {
    key.words.push_back(flag);
    // A flag may name a file of further options, or a folder of headers.
    const std::string value = flag.substr(flag.starts_with("-I") ? 2 : flag.find('=') + 1);
    std::error_code ignored;
    if (fs::is_regular_file(value, ignored)) key.files.push_back(value);
    if (fs::is_directory(value, ignored)) key.header_folders.emplace_back(value);
  }
  for (const std::string& setting : job.options.overrides) key.words.push_back("--override=" + setting);
  for (const std::string& folder : job.options.include_folders) {
    key.words.push_back(folder);
    key.header_folders.emplace_back(folder);
  }
  if (job.options.legacy) key.words.push_back(legacy_headers());
  for (const std::string& file : job.files) {
    key.files.push_back(file);
    key.header_folders.push_back(fs::path(file).parent_path());
  }
  return key;
}

/// The prerequisites in make rules that have one on each indented line, as nvcc and the linker write them.
void add_prerequisites(std::string_view rules, const fs::path& workspace, std::vector<std::string>& files) {
  for (std::string_view line : split_lines(rules)) {
    if (!line.starts_with(' ')) continue;
    if (line.ends_with('\\')) line.remove_suffix(1);
    std::string file(trim(line));
    for (size_t at = 0; (at = file.find("\\ ", at)) != std::string::npos;) file.erase(at, 1);
    // Shared libraries are large, and the program reads them afresh on each run.
    const bool is_shared_library = file.ends_with(".so") || file.find(".so.") != std::string::npos;
    if (!file.empty() && !is_shared_library && !file.starts_with(workspace.native())) files.push_back(file);
  }
}

/// Every header and static library that went into the program; empty if the tools did not say.
std::optional<std::vector<std::string>> files_read(const CompileJob& job, const NvccCommand& nvcc) {
  if (!fs::exists(nvcc.header_list()) || !fs::exists(nvcc.library_list())) return std::nullopt;
  std::string header_rules = read_file(nvcc.header_list());
  if (std::count_if(job.files.begin(), job.files.end(), is_source_file) > 1) {
    const CapturedRun listing = run_captured(nvcc.list_headers());  // Each source has overwritten the last's list.
    if (listing.status.code != 0) return std::nullopt;
    header_rules = listing.output;
  }
  std::vector<std::string> files;
  add_prerequisites(header_rules, nvcc.workspace(), files);
  add_prerequisites(read_file(nvcc.library_list()), nvcc.workspace(), files);
  std::sort(files.begin(), files.end());
  files.erase(std::unique(files.begin(), files.end()), files.end());
  return files;
}

/// nvcc does not always say so when it had no room.
std::string full_disk_hint(const fs::path& workspace) {
  constexpr uintmax_t kRoomToCompile = 8 << 20;
  std::error_code unknown;
  if (fs::space(workspace, unknown).available >= kRoomToCompile) return {};
  return fmt::format("\nLess than 8 MiB is free in {}. Make room, or set TMPDIR.", workspace.parent_path().string());
}

[[noreturn]] void report_failure(const CompileJob& job, const CapturedRun& run, const fs::path& workspace) {
  std::string message =
      fmt::format("nvcc could not compile {}:\n{}", join(job.files, " "), trim(run.output + run.errors));
  if (run.status.signal != 0) message += fmt::format("\nnvcc was ended by signal {}.", run.status.signal);
  if (!find_on_path("g++")) {
    message +=
        "\nnvcc needs a host compiler, and there is no g++ in $PATH. Install it: `sudo apt install g++` on Debian and "
        "Ubuntu.";
  }
  message += full_disk_hint(workspace);
  throw Error(message + compile_hints(run.output + run.errors, job.options.legacy));
}

void note_dropped_architectures(const CompileJob& job, const Listener& listener) {
  std::vector<std::string> flags = job.options.nvcc_flags;
  const int oldest = job.toolkit.capabilities.front();
  const std::vector<std::string> removed = remove_dropped_architectures(flags, oldest);
  if (removed.empty()) return;
  const std::string first_flag = nvcc_flags(job).front();  // Our own -arch leads, where none of theirs is left.
  listener.notice(fmt::format("warpwhy: this nvcc compiles for nothing before sm_{}, so `{}` is {}.", oldest,
                              join(removed, " "),
                              first_flag.starts_with("-arch=") ? "replaced by " + first_flag : "left out"));
}

Compiled compile_and_store(const CompileJob& job, const CacheEntry& entry) {
  const TempFolder workspace = make_workspace();
  const OverriddenJob overridden = apply_overrides(job, workspace.path());
  const NvccCommand nvcc(overridden.job, workspace.path());
  const CapturedRun run = run_captured(nvcc.build());
  if (run.status.code != 0) report_failure(job, run, workspace.path());
  if (!is_executable_file(nvcc.executable())) {
    fail("nvcc made no executable\nRemove the flag that stops it before linking (-c, -dc, -ptx) from --nvcc-flags.");
  }
  Compiled compiled{read_file(nvcc.executable()), run.output + run.errors};
  if (std::optional<std::vector<std::string>> files = files_read(job, nvcc)) {
    files->insert(files->end(), overridden.originals.begin(), overridden.originals.end());
    entry.store(compiled, *files);
  }
  return compiled;
}

}  // namespace

bool is_source_file(const fs::path& file) {
  const fs::path extension = file.extension();
  return extension == ".cu" || extension == ".cpp" || extension == ".cc" || extension == ".cxx" || extension == ".c";
}

bool is_linker_input(const fs::path& file) {
  const fs::path extension = file.extension();
  return extension == ".o" || extension == ".a" || extension == ".so";
}

void compile(const CompileJob& job, const fs::path& executable, const Listener& listener) {
  note_dropped_architectures(job, listener);
  const CacheEntry entry(cache_folder(), cache_key(job));
  std::optional<Compiled> compiled = entry.load();
  if (!compiled) {
    listener.status("compiling " + join(job.files, " "));
    compiled = compile_and_store(job, entry);
    listener.status("");
  }
  if (!compiled->warnings.empty()) listener.notice(compiled->warnings);
  write_file(executable, compiled->program);
  fs::permissions(executable, fs::perms::owner_all);
}

}  // namespace warpwhy::cli
